// The ranking network's inputs: each feature squashed, and relative to its query's largest.
//
// The squash is log2(1 + |x| scale) with x's sign, the logarithm being the straight line between
// powers of two that a float's own bits give.
//
// Preconditions: `features` has `n_features` rows a query; `inputs` has two rows for each of
// `picked`, in which the queries stand side by side.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "views.hpp"

namespace fastrust::recommend {

inline void squash_features(Matrix<const float> features, Index n_features, Span<const Id> picked,
                            Span<const float> scales, Matrix<float> inputs) {
  const Index width = features.cols;
  for (Index query = 0; query * n_features < features.rows; ++query)
    for (Index at = 0; at < picked.size; ++at) {
      const float* __restrict values = features[query * n_features + picked[at]];
      float* __restrict squashed = inputs[2 * at] + query * width;
      float* __restrict relative = inputs[2 * at + 1] + query * width;
      const float scale = scales[at];
      std::int32_t largest_bits = 0;  // floats that are not negative order as their bits do
      for (Index slot = 0; slot < width; ++slot) {
        const float size = std::abs(values[slot]), shifted = 1 + size * scale;
        std::int32_t bits, size_bits;
        std::memcpy(&bits, &shifted, sizeof bits), std::memcpy(&size_bits, &size, sizeof bits);
        squashed[slot] = std::copysign((bits - (127 << 23)) * 0x1p-23f, values[slot]);
        largest_bits = std::max(largest_bits, size_bits);
      }
      float largest;
      std::memcpy(&largest, &largest_bits, sizeof largest);
      const float inverse = 1 / (largest + 1e-12f);
      for (Index slot = 0; slot < width; ++slot) relative[slot] = values[slot] * inverse;
    }
}

}  // namespace fastrust::recommend
