// What raters who have agreed with u think of v: user-based collaborative filtering on a graph.
//
// For each u, one walk over its two-step paths u -> x <- w tallies, for every peer w, the product
// of their residuals on x and the number of such x. Each pair (u, v) then scans v's raters.
// Swapping the two sets of rows gives the mirror image, by ratees that are rated like v.
//
// Preconditions: pairs are grouped by rater; `table` has a row of two per node, and is zero when
// `marked` is. Only the first `reach` entries of a row are walked, which bounds what a hub costs.
#pragma once

#include <cmath>

#include "graph/rows.hpp"

namespace fastrust::graph {

inline void sum_agreement(Span<const Index> given_offsets, Span<const Id> ratees,
                          Span<const float> given, Span<const Index> received_offsets,
                          Span<const Id> raters, Span<const float> received, Index reach,
                          float shrinkage, Span<const Id> sources, Span<const Id> targets,
                          Matrix<float> table, Span<Index> marked, Matrix<float> opinions,
                          Index start, Index stop) {
  typedef float Tally __attribute__((vector_size(8), aligned(4), may_alias));  // product, overlap
  Tally* const tallies = reinterpret_cast<Tally*>(table.data);

  const auto walk = [&](Span<const Index> offsets, Id node, auto visit) {
    const Index first = offsets[node], last = std::min(offsets[node + 1], first + reach);
#pragma GCC unroll 4
    for (Index slot = first; slot < last; ++slot) visit(slot);
  };
  const auto clear = [&](Id source) {
    Index paths = 0;
    walk(given_offsets, source, [&](Index out) {
      paths += std::min(reach, received_offsets[ratees[out] + 1] - received_offsets[ratees[out]]);
    });
    if (paths * 4 > table.rows) return std::fill_n(table.data, 2 * table.rows, 0.f), void();
    walk(given_offsets, source, [&](Index out) {
      walk(received_offsets, ratees[out], [&](Index in) { tallies[raters[in]] = Tally{}; });
    });
  };
  const auto fill = [&](Id source) {
    walk(given_offsets, source, [&](Index out) {
      const float own = given[out];
      walk(received_offsets, ratees[out],
           [&](Index in) { tallies[raters[in]] += Tally{own * received[in], 1}; });
    });
    tallies[source] = Tally{};
  };

  for (Index pair = start; pair < stop; ++pair) {
    Marked{marked}.move_to(sources[pair], clear, fill);
    float opinion = 0, strength = 0, peer_opinion = 0, peers = 0;
    walk(received_offsets, targets[pair], [&](Index in) {
      const Tally tally = tallies[raters[in]];
      const float shrunk = 1 / (tally[1] + shrinkage);
      const float agreement = tally[0] * shrunk, closeness = tally[1] * shrunk;
      opinion += agreement * received[in];
      strength += std::abs(agreement);
      peer_opinion += closeness * received[in];
      peers += closeness;
    });
    float* out = opinions[pair];
    out[0] = opinion, out[1] = strength, out[2] = peer_opinion, out[3] = peers;
  }
}

}  // namespace fastrust::graph
