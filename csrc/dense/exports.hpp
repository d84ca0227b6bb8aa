#pragma once

#include "dense/forest.hpp"
#include "dense/hidden_layer.hpp"
#include "dense/sorting.hpp"

namespace fastrust::dense {

template <class Bind>
void export_kernels(Bind bind) {
  bind("counting_sort", &counting_sort);
  bind("hidden_layer", &hidden_layer<float>);
  bind("hidden_layer", &hidden_layer<double>);
  bind("forest_sum", &forest_sum);
  bind("forest_contributions", &forest_contributions);
}

}  // namespace fastrust::dense
