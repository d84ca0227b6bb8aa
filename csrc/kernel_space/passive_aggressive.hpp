// Passive-aggressive updates (PA-I), one row after another, for one function.
//
// f += tau y k(x, .), with tau = min(C, max(0, 1 - y f(x)) / k(x, x)). Each row's score is left as
// it was before that row's own update.
//
// Preconditions: targets are +1 or -1; shapes agree; features index `weights`.
#pragma once

#include <algorithm>

#include "views.hpp"

namespace fastrust::kernel_space {

inline double pa_coef(double score, double target, double norm, double cap) {
  const double loss = 1 - target * score;
  return loss > 0 && norm > 0 ? target * std::min(cap, loss / norm) : 0;
}

// `scores` arrive as the support set's, and take in the block's own updates through its `gram`.
template <class T>
void pa_steps(Matrix<const T> gram, Span<const double> targets, double cap, Span<double> scores,
              Span<double> coefs) {
  for (Index i = 0; i < gram.rows; ++i) {
    const T* row = gram[i];
    const double coef = coefs[i] = pa_coef(scores[i], targets[i], row[i], cap);
    if (coef != 0)
      for (Index j = i + 1; j < gram.rows; ++j) scores[j] += coef * row[j];
  }
}

inline void linear_pa_steps(Span<const Index> offsets, Span<const Id> features,
                            Span<const double> values, Span<const double> targets, double cap,
                            Span<double> weights, Span<double> scores) {
  for (Index row = 0; row < scores.size; ++row) {
    const Index start = offsets[row], stop = offsets[row + 1];
    double score = 0, norm = 0;
    for (Index at = start; at < stop; ++at)
      score += weights[features[at]] * values[at], norm += values[at] * values[at];
    scores[row] = score;
    if (const double coef = pa_coef(score, targets[row], norm, cap); coef != 0)
      for (Index at = start; at < stop; ++at) weights[features[at]] += coef * values[at];
  }
}

}  // namespace fastrust::kernel_space
