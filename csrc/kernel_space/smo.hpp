// Sequential minimal optimisation over a working set of real and synthetic points.
//
// The SVM's dual, in signed coefficients: maximise y'c - c'Kc / 2 with sum(c) = 0 and
// lower <= c <= upper. `residuals` are y - Kc. A step moves weight to the point of highest residual
// from the partner that gains most (Fan, Chen and Lin 2005). Point i is `firsts[i]` moved
// `steps[i]` of the way to `seconds[i]`; its row of K is mixed from `gram` when first needed.
//
// Preconditions: the set's size is a multiple of 8, padded with points whose bounds are both 0.
// `rows` is square scratch of that size, and `ready` starts as zeros.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "kernel_space/augment.hpp"
#include "simd.hpp"

namespace fastrust::kernel_space {

// The highest of merit(at), a vector at a time, and its first place; place 0 if all are -infinity.
template <class Merit>
inline std::pair<double, Index> highest(Index size, Merit merit) {
  constexpr int kLanes = simd::kLanes<double>;
  auto best = simd::broadcast(-std::numeric_limits<double>::infinity());
  simd::Vec<double> places{};
  for (Index at = 0; at < size; at += kLanes) {
    const auto values = merit(at);
    places = values > best ? simd::broadcast(double(at)) : places;
    best = simd::max(values, best);
  }
  int top = 0;
  for (int lane = 1; lane < kLanes; ++lane)
    if (best[lane] > best[top] || (best[lane] == best[top] && places[lane] < places[top]))
      top = lane;
  return {best[top], static_cast<Index>(places[top]) + top};
}

// Stops when no pair's residuals differ by `tolerance`. Returns the number of steps taken.
template <class T>
Index smo_steps(Matrix<const T> gram, Span<const Id> firsts, Span<const Id> seconds,
                Span<const double> steps, Span<const double> diagonal, Span<const double> lower,
                Span<const double> upper, Span<double> coefs, Span<double> residuals,
                Matrix<double> rows, Span<std::uint8_t> ready, double tolerance, Index max_steps) {
  using simd::load;
  const Index size = coefs.size;
  const auto never = simd::broadcast(-std::numeric_limits<double>::infinity());
  const auto row_of = [&](Index i) -> const double* {
    double* __restrict row = rows[i];
    if (ready[i]) return row;
    ready[i] = 1;
    const T *from = gram[firsts[i]], *to = gram[seconds[i]];
    const auto along = [&](const T* real, Index j) {
      return mix<double>(real[firsts[j]], real[seconds[j]], steps[j]);
    };
    if (from == to)
      for (Index j = 0; j < size; ++j) row[j] = along(from, j);
    else
      for (Index j = 0; j < size; ++j) row[j] = mix(along(from, j), along(to, j), steps[i]);
    return row;
  };
  constexpr double kFlattest = 1e-12;  // the curvature between duplicates

  for (Index step = 0; step < max_steps; ++step) {
    const auto riser = highest(size, [&](Index at) {
      return load(&coefs[at]) < load(&upper[at]) ? load(&residuals[at]) : never;
    });
    const double top = riser.first;
    const Index i = riser.second;
    const double *row_i = row_of(i), own = diagonal[i];
    auto widest = never;
    const auto partner = highest(size, [&](Index at) {
      const auto gap = load(&coefs[at]) > load(&lower[at]) ? top - load(&residuals[at]) : never;
      const auto curvature = own + load(&diagonal[at]) - 2 * load(row_i + at);
      widest = simd::max(gap, widest);
      return gap > 0 ? gap * gap / simd::max(curvature, simd::broadcast(kFlattest)) : never;
    });
    bool is_open = false;
    for (int lane = 0; lane < simd::kLanes<double>; ++lane) is_open |= widest[lane] >= tolerance;
    if (!is_open) return step;

    const Index j = partner.second;
    const double* row_j = row_of(j);
    const double curvature = std::max(own + diagonal[j] - 2 * row_i[j], kFlattest);
    const double room_i = upper[i] - coefs[i], room_j = coefs[j] - lower[j];
    const double move = std::min({(top - residuals[j]) / curvature, room_i, room_j});
    coefs[i] = move == room_i ? upper[i] : coefs[i] + move;
    coefs[j] = move == room_j ? lower[j] : coefs[j] - move;
    for (Index at = 0; at < size; at += simd::kLanes<double>)
      simd::store(&residuals[at],
                  load(&residuals[at]) - move * (load(row_i + at) - load(row_j + at)));
  }
  return max_steps;
}

}  // namespace fastrust::kernel_space
