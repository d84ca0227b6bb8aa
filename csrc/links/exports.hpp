#pragma once

#include "links/backprop.hpp"
#include "links/dots.hpp"
#include "links/ranking.hpp"
#include "links/walks.hpp"

namespace fastrust::links {

template <class Bind>
void export_kernels(Bind bind) {
  bind("sum_three_steps", &sum_three_steps);
  bind("rank_candidates", &rank_candidates);
  bind("dot_rows", &dot_rows);
  bind("train_nets", &train_nets);
}

}  // namespace fastrust::links
