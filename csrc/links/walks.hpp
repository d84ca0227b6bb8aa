// Weighted counts of the three-step walks hub - near - far - other, several kinds at once.
//
// The hub's two-step walks are tallied once, by where they end; each other end then scans its own
// row against the tallies. A kind of walk is a column. It weighs a step by the code of its slot, in
// three tables of 16 rows in `gates`, and the two middle nodes by `near_values` and `far_values`.
//
// A neighbour of the hub whose row is longer than the pair's `reach` is searched instead of walked,
// so that the leaves of a star do not each pay for the whole star.
//
// Preconditions: rows are sorted; pairs are grouped by hub, with one reach to a hub; there are 1, 4
// or 8 columns; `tallies` is zero when the three cells of `marked` are; `searched` has room for any
// hub's row. The last step's gate is by the code in the other end's row.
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
  Kinds operator+(Kinds other) const {
    for (int k = 0; k < kParts; ++k) other.parts[k] += parts[k];
    return other;
  }
};

inline void sum_three_steps(Span<const Index> starts, Span<const Index> ends,
                            Span<const Id> neighbors, Span<const std::uint8_t> codes,
                            Span<const Id> hubs, Span<const Id> others, Span<const Index> reach,
                            Matrix<const double> gates, Matrix<const double> near_values,
                            Matrix<const double> far_values, Matrix<double> tallies,
                            Span<Index> searched, Span<Index> marked, Matrix<double> sums,
                            Index start, Index stop) {
  const graph::Rows rows{starts, ends, neighbors};
  const auto run = [=](auto zero) {
    using Row = decltype(zero);
    Index &hub_reach = marked[1], &n_searched = marked[2];
    const auto gate = [=](int step, Index slot) {
      return Row::at(gates.data, 16 * step + codes[slot]);
    };
    const auto first_step = [=](Index slot) {
      return gate(0, slot) * Row::at(near_values.data, neighbors[slot]);
    };
    const auto clear = [&](Id hub) {
      for (Index slot = starts[hub]; slot < ends[hub]; ++slot)
        if (codes[slot] && rows.degree(neighbors[slot]) <= hub_reach)
          for (Id far : rows[neighbors[slot]]) zero.put(tallies.data, far);
    };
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
            (Row::at(tallies.data, far) + weight * gate(1, next)).put(tallies.data, far);
          }
        }
      });
      Row sum = zero;
      for (Index slot = starts[others[pair]], last = ends[others[pair]]; slot < last; ++slot) {
        const Id far = neighbors[slot];
        Row arriving = Row::at(tallies.data, far);
        for (Index k = 0; k < n_searched; ++k) {
          const Index back = rows.find(far, neighbors[searched[k]]);  // one row stays in cache
          if (back < 0) continue;
          const int code = (codes[back] >> 2 | codes[back] << 2) & 15;
          arriving = arriving + first_step(searched[k]) * Row::at(gates.data, 16 + code);
        }
        sum = sum + arriving * Row::at(far_values.data, far) * gate(2, slot);
      }
      sum.put(sums.data, pair);
    }
  };
  if (sums.cols == 1) return run(Kinds<1>{});
  if (sums.cols == 4) return run(Kinds<4>{});
  run(Kinds<8>{});
}

}  // namespace fastrust::links
