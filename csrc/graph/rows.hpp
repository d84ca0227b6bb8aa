// Adjacency rows, and the marks that let one row be intersected with many.
#pragma once

#include <algorithm>

#include "simd.hpp"

namespace fastrust::graph {

// Starts and ends are separate, so that a growing graph can leave spare room after each row.
struct Rows {
  Span<const Index> starts, ends;
  Span<const Id> neighbors;

  Index degree(Id node) const { return ends[node] - starts[node]; }
  Span<const Id> operator[](Id node) const { return {neighbors.data + starts[node], degree(node)}; }

  // The slot of `neighbor` in a sorted row, or -1.
  Index find(Id node, Id neighbor) const {
    const auto row = (*this)[node];
    const Id* at = std::lower_bound(row.begin(), row.end(), neighbor);
    return at != row.end() && *at == neighbor ? at - neighbors.data : -1;
  }

  // Rows are visited in no useful order, so ask early for the ones that come next.
  void prefetch(Span<const Id> nodes, Index at) const {
    if (at + 8 >= nodes.size) return;
    __builtin_prefetch(&starts[nodes[at + 8]]);
    __builtin_prefetch(neighbors.data + starts[nodes[at + 4]]);
  }
};

// Which node a thread's scratch describes. It lasts from block to block, so that a hub whose
// pairs fill many blocks is marked once. The cell holds node + 1 and starts as 0.
struct Marked {
  Span<Index> cell;

  template <class Clear, class Fill>
  void move_to(Id node, Clear clear, Fill fill) const {
    if (cell[0] == Index{node} + 1) return;
    if (cell[0]) clear(static_cast<Id>(cell[0] - 1));
    fill(node);
    cell[0] = Index{node} + 1;
  }
};

// Calls visit(offset, marks of those neighbours) for each vector of a row. Lanes past its end are
// 0.
template <class Visit>
inline void scan_marks(Span<const Id> row, const std::uint8_t* marks, Visit visit) {
  constexpr int lanes = simd::kLanes<Id>;
  Index at = 0;
  for (; at + lanes < row.size; at += lanes)
    visit(at, simd::gather(marks, simd::load(row.data + at)));
  const int left = static_cast<int>(row.size - at);
  const auto last = simd::gather(marks, simd::load_first(row.data + at, left));
  visit(at, last & (simd::lane_numbers() < left));
}

// Calls visit(offset) for each marked neighbour in a row, in order.
template <class Visit>
inline void for_each_marked(Span<const Id> row, const std::uint8_t* marks, Visit visit) {
  // Collecting 64 lanes before visiting makes the unpredictable loop exit rarer.
  std::uint64_t hits = 0;
  scan_marks(row, marks, [&](Index at, simd::Vec<Id> found) {
    hits |= std::uint64_t{simd::lane_bits(found != 0)} << (at % 64);
    const Index next = at + simd::kLanes<Id>;
    if (next % 64 && next < row.size) return;
    for (; hits; hits &= hits - 1) visit(at - at % 64 + __builtin_ctzll(hits));
  });
}

inline void find_slots(Span<const Index> starts, Span<const Index> ends, Span<const Id> neighbors,
                       Span<const Id> sources, Span<const Id> targets, Span<Index> slots,
                       Index start, Index stop) {
  const Rows rows{starts, ends, neighbors};
  for (Index pair = start; pair < stop; ++pair) {
    rows.prefetch(sources, pair);
    slots[pair] = rows.find(sources[pair], targets[pair]);
  }
}

}  // namespace fastrust::graph
