// Weighted counts of the three-step walks hub - near - far - other, several kinds at once.
//
// The hub's two-step walks are tallied once, by where they end; each other end then scans its own
// row against the marks of those nodes. Only a marked node's tally is valid, so none is cleared.
// A kind of walk is a column. It weighs a step by the code of its slot, in three tables of 16 rows
// in `gates`, and the two middle nodes by `near_values` and `far_values`.
//
// A neighbour of the hub whose row is longer than the pair's `reach` is searched instead of walked,
// so that the leaves of a star do not each pay for the whole star.
//
// Preconditions: rows are sorted; pairs are grouped by hub, with one reach to a hub; there are 1, 4
// or 8 columns; `tallies` is finite; `marks` has three spare bytes, and is zero when the four cells
// of `marked` are; `variant` differs between calls whose gates or values do; `searched` has room
// for any hub's row. The last step's gate is by the code in the other end's row.
#pragma once

#include "graph/rows.hpp"

namespace fastrust::links {

// A row of doubles in as few registers as hold it.
template <int kWidth>
struct Kinds {
  static constexpr int kPart = std::min(kWidth, simd::kLanes<double>), kParts = kWidth / kPart;
  typedef double Part __attribute__((vector_size(8 * kPart), aligned(8), may_alias));
  Part parts[kParts];

  static Kinds at(const double* table, Index row) {
    Kinds kinds;
    for (int k = 0; k < kParts; ++k)
      kinds.parts[k] = reinterpret_cast<const Part*>(table + row * kWidth)[k];
    return kinds;
  }
  void put(double* table, Index row) const {
    for (int k = 0; k < kParts; ++k) reinterpret_cast<Part*>(table + row * kWidth)[k] = parts[k];
  }
  Kinds operator*(Kinds other) const {
    for (int k = 0; k < kParts; ++k) other.parts[k] *= parts[k];
    return other;
  }
  Kinds operator*(double factor) const {
    Kinds scaled;
    for (int k = 0; k < kParts; ++k) scaled.parts[k] = parts[k] * factor;
    return scaled;
  }
  Kinds operator+(Kinds other) const {
    for (int k = 0; k < kParts; ++k) other.parts[k] += parts[k];
    return other;
  }
};

inline void sum_three_steps(Span<const Index> starts, Span<const Index> ends,
                            Span<const Id> neighbors, Span<const std::uint8_t> codes,
                            Span<const Id> hubs, Span<const Id> others, Span<const Index> reach,
                            Index variant, Matrix<const double> gates,
                            Matrix<const double> near_values, Matrix<const double> far_values,
                            Matrix<double> tallies, Span<std::uint8_t> marks, Span<Index> searched,
                            Span<Index> marked, Matrix<double> sums, Index start, Index stop) {
  const graph::Rows rows{starts, ends, neighbors};
  const auto run = [=](auto zero) {
    using Row = decltype(zero);
    Index &hub_reach = marked[1], &n_searched = marked[2], &marked_variant = marked[3];
    const auto gate = [=](int step, Index slot) {
      return Row::at(gates.data, 16 * step + codes[slot]);
    };
    const auto first_step = [=](Index slot) {
      return gate(0, slot) * Row::at(near_values.data, neighbors[slot]);
    };
    const auto clear = [&](Id hub) {
      for (Index slot = starts[hub]; slot < ends[hub]; ++slot)
        if (codes[slot] && rows.degree(neighbors[slot]) <= hub_reach)
          for (Id far : rows[neighbors[slot]]) marks[far] = 0;
    };
    if (marked[0] && (marked_variant != variant || hub_reach != reach[start]))
      clear(static_cast<Id>(marked[0] - 1)), marked[0] = 0;
    marked_variant = variant;

    for (Index pair = start; pair < stop; ++pair) {
      rows.prefetch(others, pair);
      graph::Marked{marked}.move_to(hubs[pair], clear, [&](Id hub) {
        hub_reach = reach[pair], n_searched = 0;
        for (Index slot = starts[hub]; slot < ends[hub]; ++slot) {
          if (!codes[slot]) continue;
          const Id near = neighbors[slot];
          if (rows.degree(near) > hub_reach) {
            searched[n_searched++] = slot;
            continue;
          }
          const Row weight = first_step(slot);
          for (Index next = starts[near], last = ends[near]; next < last; ++next) {
            const Id far = neighbors[next];
            const Row before = Row::at(tallies.data, far) * marks[far];
            (before + weight * gate(1, next)).put(tallies.data, far);
            marks[far] = 1;
          }
        }
      });
      const auto row = rows[others[pair]];
      const auto last_step = [&](Index at) {
        return Row::at(far_values.data, row[at]) * gate(2, starts[others[pair]] + at);
      };
      Row sum = zero;
      graph::for_each_marked(row, marks.data, [&](Index at) {
        sum = sum + Row::at(tallies.data, row[at]) * last_step(at);
      });
      for (Index at = 0; n_searched && at < row.size; ++at)
        for (Index k = 0; k < n_searched; ++k) {
          const Index back = rows.find(row[at], neighbors[searched[k]]);  // one row stays in cache
          if (back < 0) continue;
          const int code = (codes[back] >> 2 | codes[back] << 2) & 15;
          sum = sum + first_step(searched[k]) * Row::at(gates.data, 16 + code) * last_step(at);
        }
      sum.put(sums.data, pair);
    }
  };
  if (sums.cols == 1) return run(Kinds<1>{});
  if (sums.cols == 4) return run(Kinds<4>{});
  run(Kinds<8>{});
}

}  // namespace fastrust::links
