// Predictions for pairs. A user's or an item's vector is its factors and then its bias.
//
// Preconditions: both tables are equally wide, and the ids are rows of them.
#pragma once

#include "factors/tiles.hpp"

namespace fastrust::factors {

inline float predict_pair(const float* user, const float* item, Index n_factors) {
  Floats sums{};
  Index k = 0;
  for (; k + kLanes <= n_factors; k += kLanes) sums += simd::load(user + k) * simd::load(item + k);
  float rest = user[n_factors] + item[n_factors];
  for (; k < n_factors; ++k) rest += user[k] * item[k];
  return simd::sum(sums) + rest;
}

inline void predict_pairs(Matrix<const float> user_vectors, Matrix<const float> item_vectors,
                          Span<const Id> users, Span<const Id> items, Span<float> predictions,
                          Index start, Index stop) {
  for (Index at = start; at < stop; ++at)
    predictions[at] =
        predict_pair(user_vectors[users[at]], item_vectors[items[at]], user_vectors.cols - 1);
}

}  // namespace fastrust::factors
