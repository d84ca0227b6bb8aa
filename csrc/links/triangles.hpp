// The shared neighbours themselves, as their slots in the rows of both ends.
//
// Preconditions: pairs are grouped by hub; `offsets` leaves each pair room for as many as it
// shares; `marks` has three spare bytes, and is zero when `marked` is.
#pragma once

#include "graph/shared.hpp"

namespace fastrust::links {

inline void list_triangles(Span<const Index> starts, Span<const Index> ends,
                           Span<const Id> neighbors, Span<const Id> hubs, Span<const Id> others,
                           Span<const Index> offsets, Span<std::uint8_t> marks, Span<Id> places,
                           Span<Index> marked, Span<Id> hub_slots, Span<Id> other_slots,
                           Index start, Index stop) {
  const graph::Rows rows{starts, ends, neighbors};
  for (Index pair = start; pair < stop; ++pair) {
    rows.prefetch(others, pair);
    graph::mark_neighbors(rows, hubs[pair], marks, {marked}, [&](Index slot) {
      places[neighbors[slot]] = static_cast<Id>(slot);
      return 1;
    });
    const auto row = rows[others[pair]];
    Index next = offsets[pair];
    graph::for_each_marked(row, marks.data, [&](Index at) {
      hub_slots[next] = places[row[at]];
      other_slots[next++] = static_cast<Id>(starts[others[pair]] + at);
    });
  }
}

}  // namespace fastrust::links
