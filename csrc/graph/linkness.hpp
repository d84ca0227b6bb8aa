// The edges among the neighbours that a pair does not share, which Linkness needs.
//
// Let A and B be the neighbours of the hub and of the other end, without the pair itself, and C
// their intersection. With M the adjacency matrix, the unshared neighbours have indicator
// x = a + b - 2c, and x'Mx / 2 edges:
//
//   e(A) + e(B) + a'Mb - 2 c'Ma - 2 c'M(b - c)
//
// e(A) and e(B) follow from the ends' triangles. A table of the hub's two-step path counts gives Ma
// at any node, so a'Mb and c'Ma cost the smaller degree. Only the last term looks at C's rows.
//
// Preconditions: rows are sorted, without loops; pairs are grouped by hub; the scratch is zero when
// `marked` is, and `marks` and `own_marks` have three spare bytes.
#pragma once

#include "graph/rows.hpp"

namespace fastrust::graph {

inline void count_unshared_edges(Span<const Index> starts, Span<const Index> ends,
                                 Span<const Id> neighbors, Span<const Index> triangles,
                                 Span<const Id> hubs, Span<const Id> others,
                                 Span<std::uint8_t> marks, Span<std::uint8_t> own_marks,
                                 Span<Id> paths, Span<Index> marked, Span<Index> edges, Index start,
                                 Index stop) {
  constexpr Index kSearchCost = 32;  // of a binary search, in scanned neighbours
  const Rows rows{starts, ends, neighbors};
  const auto spread = [&](Id node, int step) {
    for (Id near : rows[node]) {
      marks[near] = step > 0;
      for (Id far : rows[near]) paths[far] += step;
    }
  };
  for (Index pair = start; pair < stop; ++pair) {
    const Id hub = hubs[pair], other = others[pair];
    Marked{marked}.move_to(hub, [&](Id old) { spread(old, -1); }, [&](Id now) { spread(now, 1); });
    const Index adjacent = marks[other];
    const auto row = rows[other];

    Index shared = 0, across = 0;
    for (Id node : row) {
      if (node == hub) continue;
      const Index into_a = paths[node] - adjacent;
      shared += marks[node];
      across += marks[node] ? -into_a : into_a;  // a'Mb - 2 c'Ma
      own_marks[node] = !marks[node];
    }
    Index from_shared = 0;
    for_each_marked(row, marks.data, [&](Index at) {
      if (rows.degree(row[at]) > kSearchCost * row.size) {
        for (Id node : row) from_shared += own_marks[node] && rows.find(row[at], node) >= 0;
        return;
      }
      simd::Vec<Id> found{};
      scan_marks(rows[row[at]], own_marks.data, [&](Index, simd::Vec<Id> hit) { found += hit; });
      from_shared += simd::sum(found);
    });
    for (Id node : row) own_marks[node] = 0;

    const Index within = triangles[hub] + triangles[other] - 2 * adjacent * shared;
    edges[pair] = within + across - 2 * from_shared;
  }
}

}  // namespace fastrust::graph
