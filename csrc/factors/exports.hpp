#pragma once

#include "factors/multiply_rows.hpp"
#include "factors/predict_pairs.hpp"
#include "factors/solve_rows.hpp"
#include "factors/top_items.hpp"

namespace fastrust::factors {

template <class Bind>
void export_kernels(Bind bind) {
  bind("solve_rows", &solve_rows);
  bind("multiply_rows", &multiply_rows);
  bind("predict_pairs", &predict_pairs);
  bind("top_items", &top_items);
}

}  // namespace fastrust::factors
