// Register tiles of a float32 product, and the transposition of a square of vectors.
#pragma once

#include <algorithm>
#include <utility>

#include "simd.hpp"

namespace fastrust::factors {

using Floats = simd::Vec<float>;
constexpr int kLanes = simd::kLanes<float>;
// With two vectors across, this many rows of sums leave registers for the operands.
constexpr int kTileRows = simd::kRegisters * 3 / 8;

constexpr Index round_up(Index size, Index unit) { return (size + unit - 1) / unit * unit; }

// Step k of a product reads this operand from data + k * stride.
struct Operand {
  const float* data;
  Index stride;
};

// out[r][c] = sum over k of a[k][r] * b[k][c], added to `out` if kAdd. Each call sums from zero,
// so a long sum made of many calls loses little to rounding.
template <int kRows, int kVectors, bool kAdd>
inline void product_tile(Operand a, Operand b, Index depth, Floats* out, Index out_stride) {
  Floats sums[kRows][kVectors] = {};
#pragma GCC unroll 2
  for (Index k = 0; k < depth; ++k, a.data += a.stride, b.data += b.stride) {
    Floats across[kVectors];
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) across[v] = simd::load(b.data + v * kLanes);
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r)
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) sums[r][v] += a.data[r] * across[v];
  }
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r)
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v)
      out[r * out_stride + v] = kAdd ? out[r * out_stride + v] + sums[r][v] : sums[r][v];
}

// The same for 1 to kRows rows, known only at run time.
template <int kRows, int kVectors, bool kAdd>
inline void product_rows(Index rows, Operand a, Operand b, Index depth, Floats* out,
                         Index out_stride) {
  if constexpr (kRows > 1)
    if (rows < kRows)
      return product_rows<kRows - 1, kVectors, kAdd>(rows, a, b, depth, out, out_stride);
  product_tile<kRows, kVectors, kAdd>(a, b, depth, out, out_stride);
}

// Lanes of a, and of b numbered after them.
template <int... kFrom>
inline Floats shuffle(Floats a, Floats b) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, kFrom...);
#else
  return __builtin_shuffle(a, b, simd::Vec<std::int32_t>{kFrom...});
#endif
}

template <int kStep, int... kLane>
inline void swap_blocks(Floats& a, Floats& b, std::integer_sequence<int, kLane...>) {
  const Floats low = shuffle<(kLane & kStep ? kLanes + kLane - kStep : kLane)...>(a, b);
  b = shuffle<(kLane & kStep ? kLanes + kLane : kLane + kStep)...>(a, b);
  a = low;
}

// Swaps the off-diagonal blocks at every scale.
template <int kStep = kLanes / 2>
inline void transpose(Floats (&square)[kLanes]) {
#pragma GCC unroll 16
  for (int row = 0; row < kLanes; ++row)
    if (!(row & kStep))
      swap_blocks<kStep>(square[row], square[row + kStep],
                         std::make_integer_sequence<int, kLanes>{});
  if constexpr (kStep > 1) transpose<kStep / 2>(square);
}

}  // namespace fastrust::factors
