// A random hidden layer: hidden = scale * (sigmoid(x W + b) - 1/2), row by row.
//
// The product and the activation are fused in a register tile, so the layer is written once and
// never read back. Centring on 1/2 keeps the layer's Gram matrix well conditioned in float32.
//
// Preconditions: the number of units is a multiple of 16, which every vector width divides.
#pragma once

#include "simd.hpp"

namespace fastrust::dense {

template <class T, int kRows>
inline void hidden_tile(Matrix<const T> x, Matrix<const T> weights, Span<const T> biases,
                        Span<const T> scales, Matrix<T> hidden, Index first) {
  using simd::load;
  for (Index unit = 0; unit < weights.cols; unit += simd::kLanes<T>) {
    simd::Vec<T> sums[kRows];
    for (auto& sum : sums) sum = load(&biases[unit]);
    for (Index feature = 0; feature < x.cols; ++feature) {
      const auto weight = load(weights[feature] + unit);
      for (int row = 0; row < kRows; ++row) sums[row] += x[first + row][feature] * weight;
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      const T scale = scales[first + row];
      simd::store(hidden[first + row] + unit, scale / 2 - scale / (1 + simd::exp<T>(sums[row])));
    }
  }
}

template <class T>
void hidden_layer(Matrix<const T> x, Matrix<const T> weights, Span<const T> biases,
                  Span<const T> scales, Matrix<T> hidden) {
  Index row = 0;
  for (; row + 8 <= x.rows; row += 8) hidden_tile<T, 8>(x, weights, biases, scales, hidden, row);
  for (; row < x.rows; ++row) hidden_tile<T, 1>(x, weights, biases, scales, hidden, row);
}

}  // namespace fastrust::dense
