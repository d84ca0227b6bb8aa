// Sparse rows times a dense table. A strip of a row's sums stays in registers over all its entries.
//
// Preconditions: columns are rows of the table; `products` is as wide as the table. Without
// values, every entry is 1.
#pragma once

#include "factors/tiles.hpp"

namespace fastrust::factors {

// Up to kVectors vectors of one row's sums, from column `first` of the table.
template <int kVectors>
inline void multiply_strip(Index vectors, Span<const Id> columns, const float* values,
                           Matrix<const float> table, Index first, float* sums) {
  if constexpr (kVectors > 1)
    if (vectors < kVectors)
      return multiply_strip<kVectors - 1>(vectors, columns, values, table, first, sums);
  // The last vector may overlap the one before, so that no load passes the end of a row.
  const Index last = std::min(first + (kVectors - 1) * kLanes, table.cols - kLanes);
  const auto place = [&](int v) { return v < kVectors - 1 ? first + v * kLanes : last; };
  Floats totals[kVectors] = {};
  for (Index at = 0; at < columns.size; ++at) {
    const float* row = table[columns[at]];
    const float value = values ? values[at] : 1;
    const float* soon = table[columns[std::min(at + 8, columns.size - 1)]];
#pragma GCC unroll 10
    for (int v = 0; v < kVectors; ++v) {
      if (v * simd::kBytes % 64 == 0) __builtin_prefetch(soon + place(v));
      totals[v] += value * simd::load(row + place(v));
    }
  }
#pragma GCC unroll 10
  for (int v = 0; v < kVectors; ++v) simd::store(sums + place(v), totals[v]);
}

inline void multiply_rows(Span<const Index> offsets, Span<const Id> columns,
                          Span<const float> values, Matrix<const float> table,
                          Matrix<float> products, Index start, Index stop) {
  constexpr int kStrip = 10;
  for (Index row = start; row < stop; ++row) {
    const Span<const Id> own{columns.data + offsets[row], offsets[row + 1] - offsets[row]};
    const float* own_values = values.size ? values.data + offsets[row] : nullptr;
    if (table.cols < kLanes) {
      std::fill_n(products[row], table.cols, 0.f);
      for (Index at = 0; at < own.size; ++at)
        for (Index k = 0; k < table.cols; ++k)
          products[row][k] += (own_values ? own_values[at] : 1) * table[own[at]][k];
      continue;
    }
    for (Index first = 0; first < table.cols; first += kStrip * kLanes) {
      const Index vectors = (table.cols - first + kLanes - 1) / kLanes;
      multiply_strip<kStrip>(vectors, own, own_values, table, first, products[row]);
    }
  }
}

}  // namespace fastrust::factors
