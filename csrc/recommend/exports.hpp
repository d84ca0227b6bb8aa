#pragma once

#include "recommend/candidates.hpp"
#include "recommend/neighbors.hpp"
#include "recommend/squash.hpp"

namespace fastrust::recommend {

template <class Bind>
void export_kernels(Bind bind) {
  bind("list_neighbors", &list_neighbors);
  bind("describe_candidates", &describe_candidates);
  bind("squash_features", &squash_features);
}

}  // namespace fastrust::recommend
