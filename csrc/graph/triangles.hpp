// The number of triangles on every link.
//
// A link is listed once, at its end of lower degree, so a hub's list is short and each triangle is
// met once: at its lowest corner u, as a w that both u and u's neighbour v list. The lists are so
// short, and matches so common, that this loop without a branch beats gathering the marks.
//
// Preconditions: the lists have no cycle and no repeat; `marks` and
// `tallies` are zero, and are left so. `counts` is added to, beyond the block's own links.
#pragma once

#include "views.hpp"

namespace fastrust::graph {

inline void count_link_triangles(Span<const Index> offsets, Span<const Id> highs,
                                 Span<std::uint8_t> marks, Span<Id> tallies, Span<Id> counts,
                                 Index start, Index stop) {
  for (Index u = start; u < stop; ++u) {
    const Span<const Id> own{highs.data + offsets[u], offsets[u + 1] - offsets[u]};
    if (own.size < 2) continue;
    for (Id w : own) marks[w] = 1, __builtin_prefetch(highs.data + offsets[w]);
    for (const Id& v : own) {
      if (&v + 1 < own.end()) __builtin_prefetch(counts.data + offsets[(&v)[1]]);
      Id found = 0;
#pragma GCC unroll 2
      for (Index link = offsets[v], end = offsets[v + 1]; link < end; ++link) {
        const Id w = highs[link], is_shared = marks[w];
        counts[link] += is_shared, tallies[w] += is_shared, found += is_shared;
      }
      tallies[v] += found;
    }
    Id* count = &counts[offsets[u]];
    for (Id w : own) *count++ += tallies[w], tallies[w] = 0, marks[w] = 0;
  }
}

}  // namespace fastrust::graph
