// Exact nearest neighbours: a 16-bit filter in register tiles, and float64 for what passes it.
//
// A coarse row is 16-bit integers, two to a word, times its own scale; integers multiply at up to
// twice the rate of floats. A tile gives a . b - half(a) - half(b), where `halves` are half the
// squared norms, shrunk by the worst rounding error. That is never below minus half the squared
// distance, so a pair under its row's floor cannot be a neighbour. The few others are measured on
// the original rows. When the points are their own queries, one tile serves both its rows and its
// columns.
//
// Lists are sorted by (distance, index), so the answer does not depend on the order of the pairs.
//
// Preconditions: no coarse row has a norm above 2^15. The copies are padded to a multiple of 96
// rows, as are the ranges. `panels` holds 16 points to a row, word by word. `ids` map copies to
// originals, unpadded.
#pragma once

#include <algorithm>

#include "simd.hpp"

namespace fastrust::kernel_space {

// Returns the distance to beat from now on.
inline double offer(double* distances, Id* indices, Index k, double distance, Id index) {
  const auto precedes = [&](Index at) {
    return distance < distances[at] || (distance == distances[at] && index < indices[at]);
  };
  Index at = k - 1;
  if (precedes(at)) {
    for (; at > 0 && precedes(at - 1); --at)
      distances[at] = distances[at - 1], indices[at] = indices[at - 1];
    distances[at] = distance, indices[at] = index;
  }
  return distances[k - 1];
}

template <class T>
inline double squared_distance(const T* a, const T* b, Index n) {
  // A plain loop over separate sums, which the compiler widens and vectorises.
  constexpr int kSums = 2 * simd::kLanes<double>;
  double sums[kSums] = {};
  Index at = 0;
  for (; at + kSums <= n; at += kSums)
#pragma GCC unroll 1
    for (int lane = 0; lane < kSums; ++lane) {
      const double gap = double(a[at + lane]) - b[at + lane];
      sums[lane] += gap * gap;
    }
  double total = simd::sum(simd::load(sums) + simd::load(sums + kSums / 2));
  for (; at < n; ++at) total += (double(a[at]) - b[at]) * (double(a[at]) - b[at]);
  return total;
}

constexpr int kPanel = 16, kTileRows = simd::kRegisters == 32 ? 12 : 6;
constexpr int kTileColumns = 2 * simd::kLanes<float>;

using Tile = simd::Vec<std::int32_t>[kTileRows][2];

// Out of line: inlined into the comparisons below, GCC keeps some of the sums in memory, which
// halves its speed.
[[gnu::noinline]] inline void product_tile(const std::int32_t* rows, Index n_words,
                                           const std::int32_t* left, const std::int32_t* right,
                                           Tile& products) {
  Tile sums = {};
  for (Index word = 0; word < n_words; ++word) {
    const auto a = simd::load(left + word * kPanel), b = simd::load(right + word * kPanel);
#pragma GCC unroll 12
    for (int row = 0; row < kTileRows; ++row) {
      const auto pair = simd::broadcast(rows[row * n_words + word]);
      sums[row][0] += simd::dot_pairs(pair, a), sums[row][1] += simd::dot_pairs(pair, b);
    }
  }
#pragma GCC unroll 12
  for (int row = 0; row < kTileRows; ++row)
    products[row][0] = sums[row][0], products[row][1] = sums[row][1];
}

// The terms of a tile's rows, or of its columns.
struct Terms {
  const float *scales, *halves, *floors;
};

// Sets a bit of hits[row] for each column that reaches the lower of the two floors. Returns whether
// any did; if none, `hits` is left alone.
inline bool filter_tile(const Tile& products, Terms rows, Terms columns, unsigned* hits) {
  using simd::load;
  constexpr int kLanes = simd::kLanes<float>;
  const auto reached = [&](int row, int side) {
    const int at = side * kLanes;
    const auto product = __builtin_convertvector(products[row][side], simd::Vec<float>);
    const auto sum = product * load(columns.scales + at) * rows.scales[row] -
                     load(columns.halves + at) - rows.halves[row];
    return sum >= simd::min(load(columns.floors + at), simd::broadcast(rows.floors[row]));
  };
  simd::Vec<std::int32_t> any{};
#pragma GCC unroll 12
  for (int row = 0; row < kTileRows; ++row) any |= reached(row, 0) | reached(row, 1);
  if (!simd::lane_bits(any)) return false;
#pragma GCC unroll 12
  for (int row = 0; row < kTileRows; ++row)
    hits[row] = simd::lane_bits(reached(row, 0)) | simd::lane_bits(reached(row, 1)) << kLanes;
  return true;
}

// A floor is `floor_scale` times the squared distance to beat. Unless `mirrored`, the points'
// floors are infinite.
template <class T>
void nearest_in_block(Matrix<const T> queries, Span<const Id> query_ids,
                      Matrix<const std::int32_t> rows, Span<const float> row_scales,
                      Span<const float> row_halves, Span<float> row_floors, Matrix<const T> points,
                      Span<const Id> point_ids, Matrix<const std::int32_t> panels,
                      Span<const float> column_scales, Span<const float> column_halves,
                      Span<float> column_floors, double floor_scale, bool mirrored,
                      Matrix<double> distances, Matrix<Id> indices, Index row_start, Index row_stop,
                      Index column_start, Index column_stop) {
  const Index n_features = points.cols, n_words = rows.cols;
  const auto settle = [&](Index row, Index column) {
    if (row >= query_ids.size || column >= point_ids.size || (mirrored && column <= row)) return;
    const Id query = query_ids[row], point = point_ids[column];
    const double distance = squared_distance(queries[query], points[point], n_features);
    row_floors[row] =
        floor_scale * offer(distances[row], indices[row], indices.cols, distance, point);
    if (mirrored)
      column_floors[column] =
          floor_scale * offer(distances[column], indices[column], indices.cols, distance, query);
  };
  const auto lanes_at = [&](Index column) { return panels[column / kPanel] + column % kPanel; };

  // A band of rows stays in the second-level cache while the panels pass by.
  const Index band = std::max<Index>(1, 40'000 / n_words / kTileRows) * kTileRows;
  for (Index first = row_start; first < row_stop; first += band)
    for (Index column = column_start; column < column_stop; column += kTileColumns) {
      const std::int32_t *left = lanes_at(column), *right = lanes_at(column + kTileColumns / 2);
      const Index last =
          std::min({first + band, row_stop, mirrored ? column + kTileColumns : row_stop});
      for (Index row = first; row < last; row += kTileRows) {
        unsigned hits[kTileRows];
        Tile products;
        product_tile(rows[row], n_words, left, right, products);
        if (!filter_tile(products, {&row_scales[row], &row_halves[row], &row_floors[row]},
                         {&column_scales[column], &column_halves[column], &column_floors[column]},
                         hits))
          continue;
        unsigned hit_rows = 0;
        for (int at = 0; at < kTileRows; ++at) hit_rows |= unsigned(hits[at] != 0) << at;
        for (; hit_rows; hit_rows &= hit_rows - 1) {
          const int at = __builtin_ctz(hit_rows);
          for (unsigned bits = hits[at]; bits; bits &= bits - 1)
            settle(row + at, column + __builtin_ctz(bits));
        }
      }
    }
}

// The same lists from a block of any Gram matrix, whose columns begin at point `first_point`.
// Row i skips point `first_own + i`.
inline void nearest_in_gram(Matrix<const double> block, Span<const double> row_diagonal,
                            Span<const double> column_diagonal, Index first_point, Index first_own,
                            Matrix<double> distances, Matrix<Id> indices) {
  for (Index row = 0; row < block.rows; ++row) {
    double worst = distances[row][distances.cols - 1];
    for (Index at = 0; at < block.cols; ++at) {
      const double distance = row_diagonal[row] + column_diagonal[at] - 2 * block[row][at];
      if (distance < worst && first_point + at != first_own + row)
        worst = offer(distances[row], indices[row], indices.cols, std::max(distance, 0.0),
                      static_cast<Id>(first_point + at));
    }
  }
}

}  // namespace fastrust::kernel_space
