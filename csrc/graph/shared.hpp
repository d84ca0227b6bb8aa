// The counting core: the neighbours that two nodes share.
//
// Pairs come grouped by their end of higher degree, the hub. Its neighbours are marked once, a byte
// each, and every other end's row is scanned against the marks with vector gathers. A pair then
// costs its smaller degree.
//
// Preconditions: rows hold no loops or repeats, in any order; codes are below 16; `marks` has a
// byte per node and three more, and is zero when `marked` is.
#pragma once

#include "graph/rows.hpp"

namespace fastrust::graph {

template <class CodeAt>
inline void mark_neighbors(const Rows& rows, Id hub, Span<std::uint8_t> marks, Marked marked,
                           CodeAt code_at) {
  marked.move_to(
      hub,
      [&](Id old) {
        for (Id neighbor : rows[old]) marks[neighbor] = 0;
      },
      [&](Id node) {
        Index slot = rows.starts[node];
        for (Id neighbor : rows[node]) marks[neighbor] = code_at(slot++);
      });
}

inline void count_shared(Span<const Index> starts, Span<const Index> ends, Span<const Id> neighbors,
                         Span<const Id> hubs, Span<const Id> others, Span<std::uint8_t> marks,
                         Span<Index> marked, Span<Index> counts, Index start, Index stop) {
  const Rows rows{starts, ends, neighbors};
  for (Index pair = start; pair < stop; ++pair) {
    rows.prefetch(others, pair);
    mark_neighbors(rows, hubs[pair], marks, {marked}, [](Index) { return 1; });
    simd::Vec<Id> found{};
    scan_marks(rows[others[pair]], marks.data, [&](Index, simd::Vec<Id> hit) { found += hit; });
    counts[pair] = simd::sum(found);
  }
}

// Each pair's shared neighbours, as their slots in the rows of both ends. A pair has room from its
// `firsts` to its `lasts`; what it does not fill is left alone. `marks` is zero again at the end,
// as the rows may grow before the next call.
inline void list_shared(Span<const Index> starts, Span<const Index> ends, Span<const Id> neighbors,
                        Span<const Id> hubs, Span<const Id> others, Span<const Index> firsts,
                        Span<const Index> lasts, Span<std::uint8_t> marks, Span<Id> places,
                        Span<Index> hub_slots, Span<Index> other_slots, Index start, Index stop) {
  const Rows rows{starts, ends, neighbors};
  Index marked = 0;
  for (Index pair = start; pair < stop; ++pair) {
    rows.prefetch(others, pair);
    const Index hub_start = starts[hubs[pair]];
    mark_neighbors(rows, hubs[pair], marks, {{&marked, 1}}, [&](Index slot) {
      places[neighbors[slot]] = static_cast<Id>(slot - hub_start);
      return 1;
    });
    const auto row = rows[others[pair]];
    Index next = firsts[pair];
    for_each_marked(row, marks.data, [&](Index at) {
      if (next == lasts[pair]) return;
      hub_slots[next] = hub_start + places[row[at]];
      other_slots[next++] = starts[others[pair]] + at;
    });
  }
  if (marked)
    for (Id neighbor : rows[hubs[stop - 1]]) marks[neighbor] = 0;
}

// A shared neighbour's kind is 16 times the code of its tie with the pair's source, plus that with
// its target. Kinds are tallied first, so a row of `motifs` is added once a kind, not once a match.
inline void sum_shared(Span<const Index> starts, Span<const Index> ends, Span<const Id> neighbors,
                       Span<const std::uint8_t> codes, Span<const Id> hubs, Span<const Id> others,
                       Span<const std::uint8_t> hub_is_target, Span<const Index> positions,
                       Matrix<const Id> motifs, Matrix<const double> node_values,
                       Span<std::uint8_t> marks, Span<Index> marked, Matrix<Id> motif_counts,
                       Matrix<double> value_sums, Index start, Index stop) {
  const Rows rows{starts, ends, neighbors};
  Id tally[256] = {};
  std::uint8_t kinds[257];
  for (Index pair = start; pair < stop; ++pair) {
    rows.prefetch(others, pair);
    mark_neighbors(rows, hubs[pair], marks, {marked}, [&](Index slot) { return codes[slot]; });
    const auto row = rows[others[pair]];
    const std::uint8_t* row_codes = codes.data + starts[others[pair]];
    const int hub_shift = hub_is_target[pair] ? 0 : 4;
    double* __restrict sums = value_sums[positions[pair]];
    int n_kinds = 0;

    for_each_marked(row, marks.data, [&](Index at) {
      if (!row_codes[at]) return;  // a hidden tie
      const int kind = marks[row[at]] << hub_shift | row_codes[at] << (4 - hub_shift);
      kinds[n_kinds] = kind;
      n_kinds += !tally[kind]++;
      const double* values = node_values[row[at]];
      for (Index column = 0; column < node_values.cols; ++column) sums[column] += values[column];
    });

    Id* __restrict counts = motif_counts[positions[pair]];
    for (int k = 0; k < n_kinds; ++k) {
      const Id* motif = motifs[kinds[k]];
      const Id times = tally[kinds[k]];
      for (Index column = 0; column < motifs.cols; ++column)
        counts[column] += times * motif[column];
      tally[kinds[k]] = 0;
    }
  }
}

}  // namespace fastrust::graph
