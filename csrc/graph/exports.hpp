#pragma once

#include "graph/agreement.hpp"
#include "graph/effects.hpp"
#include "graph/linkness.hpp"
#include "graph/shared.hpp"
#include "graph/triangles.hpp"

namespace fastrust::graph {

template <class Bind>
void export_kernels(Bind bind) {
  bind("find_slots", &find_slots);
  bind("count_shared", &count_shared);
  bind("count_link_triangles", &count_link_triangles);
  bind("list_shared", &list_shared);
  bind("sum_shared", &sum_shared);
  bind("count_unshared_edges", &count_unshared_edges);
  bind("sum_residuals", &sum_residuals);
  bind("sum_agreement", &sum_agreement);
}

}  // namespace fastrust::graph
