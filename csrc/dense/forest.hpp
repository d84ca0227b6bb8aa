// The sum of a forest of binary trees over columns of features.
//
// A batch of rows is first reduced to bytes: how many of its feature's cuts each value exceeds.
// Each split of a tree is then applied to the whole batch, a row to a byte lane, and moves the rows
// that stand at its node. Visiting every split costs less than following each row's own path.
//
// Preconditions: a feature has at most 127 cuts, ascending. A split is a feature, the number of its
// cut, its node, and how far on its left child is; the right child is next. Nodes count from their
// tree's root, stay below 256, and are listed parents first. NaN exceeds no cut.
//
// A split on a category has the cut -1, and sends left the levels that `levels` lists for its node.
// Such a feature's cuts are -0.5, 0.5, 1.5 and so on, so a level's byte is its number plus one.
#pragma once

#include <algorithm>
#include <vector>

#include "simd.hpp"

namespace fastrust::dense {

using Bins = simd::Vec<std::int8_t>;
using Nodes = simd::Vec<std::uint8_t>;
constexpr int kForestVectors = 4, kForestRows = kForestVectors * simd::kBytes;

inline void count_cuts_below(const float* values, Span<const float> cuts, std::int8_t* bins) {
  constexpr int lanes = simd::kLanes<float>;
  std::int32_t counts[kForestRows];
  for (int row = 0; row < kForestRows; row += 4 * lanes) {
    simd::Vec<float> x[4];
    simd::Vec<std::int32_t> below[4] = {};
    for (int v = 0; v < 4; ++v) x[v] = simd::load(values + row + v * lanes);
    for (float cut : cuts)
      for (int v = 0; v < 4; ++v) below[v] -= x[v] > cut;
    for (int v = 0; v < 4; ++v) simd::store(counts + row + v * lanes, below[v]);
  }
  std::copy_n(counts, kForestRows, bins);
}

inline void forest_sum(Span<const Index> cut_offsets, Span<const float> cuts,
                       Span<const Index> split_offsets, Matrix<const Id> splits,
                       Span<const Id> roots, Span<const Index> level_offsets, Span<const Id> levels,
                       Span<const double> values, Matrix<const float> columns, Span<double> sums,
                       Index start, Index stop) {
  std::vector<std::int8_t> bins(columns.rows * kForestRows);
  for (Index first = start; first < stop; first += kForestRows) {
    const Index count = std::min<Index>(kForestRows, stop - first);
    float batch[kForestRows] = {};
    for (Index feature = 0; feature < columns.rows; ++feature) {
      const Index from = cut_offsets[feature], size = cut_offsets[feature + 1] - from;
      std::copy_n(columns[feature] + first, count, batch);
      count_cuts_below(batch, {cuts.data + from, size}, &bins[feature * kForestRows]);
    }
    double totals[kForestRows] = {};
    for (Index tree = 0; tree < roots.size; ++tree) {
      Nodes nodes[kForestVectors] = {};
      for (Index at = split_offsets[tree]; at < split_offsets[tree + 1]; ++at) {
        const Id* split = splits[at];
        const std::int8_t* tested = &bins[Index{split[0]} * kForestRows];
        const Nodes node = simd::broadcast<std::uint8_t>(split[2]);
        const Nodes to_left = simd::broadcast<std::uint8_t>(split[3]);
        const auto move_rows = [&](auto goes_right) {
#pragma GCC unroll 4
          for (int v = 0; v < kForestVectors; ++v) {
            const Nodes step = to_left - (Nodes)goes_right(simd::load(tested + v * simd::kBytes));
            nodes[v] += step & (Nodes)(nodes[v] == node);
          }
        };
        if (split[1] >= 0) {
          const Bins cut = simd::broadcast<std::int8_t>(split[1]);
          move_rows([&](Bins bin) { return bin > cut; });
        } else {
          const Index* listed = &level_offsets[roots[tree] + split[2]];
          move_rows([&](Bins bin) {
            Bins is_other = bin == bin;
            for (Index level = listed[0]; level < listed[1]; ++level)
              is_other &= bin != simd::broadcast<std::int8_t>(levels[level] + 1);
            return is_other;
          });
        }
      }
      std::uint8_t leaves[kForestRows];
#pragma GCC unroll 4
      for (int v = 0; v < kForestVectors; ++v) simd::store(leaves + v * simd::kBytes, nodes[v]);
      const double* leaf_values = &values[roots[tree]];
#pragma GCC unroll 4
      for (Index row = 0; row < count; ++row) totals[row] += leaf_values[leaves[row]];
    }
    std::copy_n(totals, count, &sums[first]);
  }
}

// Credits each step's change in expected value to the feature that was tested. A leaf is its own
// left child, under an infinite threshold.
inline void forest_contributions(Span<const Id> roots, Span<const Id> features,
                                 Span<const Id> lefts, Span<const float> thresholds,
                                 Span<const Index> level_offsets, Span<const Id> levels,
                                 Span<const double> values, Matrix<const float> x,
                                 Matrix<double> contributions, Index start, Index stop) {
  for (Index row = start; row < stop; ++row) {
    const auto step = [&](Id node) {
      const float value = x[row][features[node]];
      const Id *first = levels.data + level_offsets[node];
      const Id *last = levels.data + level_offsets[node + 1];
      if (first == last) return lefts[node] + (value > thresholds[node]);
      return lefts[node] + std::none_of(first, last, [&](Id level) { return level == value; });
    };
    for (Id node : roots)
      for (Id next; (next = step(node)) != node; node = next)
        contributions[row][features[node]] += values[next] - values[node];
  }
}

}  // namespace fastrust::dense
