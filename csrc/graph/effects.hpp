// The residuals of the model P(trust) = sigmoid(own[u] + other[v]), and their sums by u.
//
// A batch is gathered first and scattered last, so that its cache misses overlap and the sigmoids
// between them fill whole vectors.
//
// Preconditions: ends are rows of `own` and `sums`, and other ends rows of `other`.
#pragma once

#include <algorithm>

#include "simd.hpp"

namespace fastrust::graph {

// Adds each rating's residual and variance to its end's row of `sums`.
inline void sum_residuals(Span<const Id> ends, Span<const Id> other_ends,
                          Span<const std::uint8_t> trusts, Span<const double> own,
                          Span<const double> other, Matrix<double> sums, Span<float> residuals,
                          Index start, Index stop) {
  constexpr int kBatch = 256;
  double chances[kBatch] = {};
  for (Index first = start; first < stop; first += kBatch) {
    const Index count = std::min<Index>(kBatch, stop - first);
    for (Index at = 0; at < count; ++at) {
      chances[at] = own[ends[first + at]] + other[other_ends[first + at]];
      __builtin_prefetch(sums[ends[first + at]]);
    }
    for (Index at = 0; at < count; at += simd::kLanes<double>)
      simd::store(chances + at, 1 / (1 + simd::exp<double>(-simd::load(chances + at))));
    for (Index at = 0; at < count; ++at) {
      const double chance = chances[at], residual = trusts[first + at] - chance;
      double* sum = sums[ends[first + at]];
      sum[0] += residual, sum[1] += chance * (1 - chance);
      residuals[first + at] = static_cast<float>(residual);
    }
  }
}

}  // namespace fastrust::graph
