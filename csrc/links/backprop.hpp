// Full-batch back-propagation for many small nets of one logistic hidden layer, on shared rows.
//
// Hidden units lie across the vector lanes, so one net runs at full width and each stops on its
// own. Rows pass in chunks that stay in the first cache, through two register-tiled products.
// A unit is held as t = 2 sigmoid(z) - 1, a rational function that is within 1e-4 of it.
//
// A net is a row of `parameters`: for each column of x a weight per unit, then the units' output
// weights, then the output's bias and 15 zeros. Net n learns row n / n_starts of `targets`, by
// Adam on the weighted cross-entropy. `errors` holds the error last checked; a net whose error has
// settled gets its count of iterations in `stopped_at`, and is then left alone.
//
// Preconditions: x has a multiple of 12 rows; there are a multiple of 16 units, and `live` is 0
// for those that only pad; `work` has (96 + x.cols + 1) * units + 32 floats.
#pragma once

#include <algorithm>
#include <cmath>

#include "simd.hpp"

namespace fastrust::links {

namespace net {

using simd::load;
using simd::store;
using V = simd::Vec<float>;
constexpr int kLanes = simd::kLanes<float>, kUnits = 16, kWide = kUnits / kLanes;
constexpr int kTall = 12 / kWide, kChunk = 96, kCheckEvery = 10;

// tanh(z / 2), by its Pade approximant of order (7, 6).
inline V squash(V z) {
  // Clamped as bits: a signed minimum bounds the positive, and an unsigned one the negative.
  using Signed = simd::Vec<std::int32_t>;
  using Unsigned = simd::Vec<std::uint32_t>;
  z = (V)simd::min((Signed)z, (Signed)simd::broadcast(9.94f));
  z = (V)simd::min((Unsigned)z, (Unsigned)simd::broadcast(-9.94f));
  const V s = z * z;
  return z * (((s + 1512.f) * s + 277200.f) * s + 8648640.f) /
         (((56.f * s + 25200.f) * s + 1995840.f) * s + 17297280.f);
}

// out[i] (+)= sum over k of a[i * a_row + k * a_step] * b[k], for kRows rows of 16 units.
template <int kRows, bool kAdd>
inline void tile(const float* a, Index a_row, Index a_step, Index depth, const float* b, float* out,
                 Index units) {
  V sums[kRows][kWide];
#pragma GCC unroll 12
  for (int i = 0; i < kRows; ++i)
    for (int j = 0; j < kWide; ++j) sums[i][j] = kAdd ? load(out + i * units + j * kLanes) : V{};
#pragma GCC unroll 2
  for (Index k = 0; k < depth; ++k, a += a_step, b += units) {
#pragma GCC unroll 12
    for (int i = 0; i < kRows; ++i)
      for (int j = 0; j < kWide; ++j) sums[i][j] += a[i * a_row] * load(b + j * kLanes);
  }
#pragma GCC unroll 12
  for (int i = 0; i < kRows; ++i)
    for (int j = 0; j < kWide; ++j) store(out + i * units + j * kLanes, sums[i][j]);
}

template <int kRows = kTall, class... Arguments>
inline void add_tile(Index n_rows, Arguments... arguments) {
  if (n_rows == kRows) return tile<kRows, true>(arguments...);
  if constexpr (kRows > 1) add_tile<kRows - 1>(n_rows, arguments...);
}

// Adds a chunk's gradient, without the output weights' factor on the hidden ones. Returns its
// error.
[[gnu::noinline]] inline double add_gradient(const float* x, Index n_rows, Index n_inputs,
                                             Index units, const float* targets,
                                             const float* weights, const float* parameters,
                                             bool with_error, float* hidden, float* gradient) {
  const float* output_weights = parameters + n_inputs * units;
  float* output_gradient = gradient + n_inputs * units;
  for (Index row = 0; row < n_rows; row += kTall)
    for (Index unit = 0; unit < units; unit += kUnits)
      tile<kTall, false>(x + row * n_inputs, n_inputs, 1, n_inputs, parameters + unit,
                         hidden + row * units + unit, units);
#pragma GCC unroll 4
  for (Index at = 0; at < n_rows * units; at += kLanes)
    store(hidden + at, squash(load(hidden + at)));

  float logits[kChunk] = {}, misses[kChunk];
  for (Index row = 0; row < n_rows; row += 4) {
    V sums[4] = {};
    for (Index unit = 0; unit < units; unit += kLanes)
      for (int i = 0; i < 4; ++i)
        sums[i] += load(hidden + (row + i) * units + unit) * load(output_weights + unit);
    // Folded to four lanes and transposed, four rows share their horizontal sums.
    typedef float Four __attribute__((vector_size(16)));
    Four folded[4];
    for (int i = 0; i < 4; ++i) {
      folded[i] = Four{sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
      for (int at = 4; at < kLanes; at += 4)
        folded[i] += Four{sums[i][at], sums[i][at + 1], sums[i][at + 2], sums[i][at + 3]};
    }
    const auto pair_up = [](Four a, Four b) {
      return Four{a[0], a[2], b[0], b[2]} + Four{a[1], a[3], b[1], b[3]};
    };
    const Four four = pair_up(pair_up(folded[0], folded[1]), pair_up(folded[2], folded[3])) +
                      output_weights[units];
    std::memcpy(logits + row, &four, sizeof four);
  }
  for (Index row = 0; row < n_rows; row += kLanes)  // the floor keeps products from going subnormal
    store(misses + row,
          1 / (1 + simd::exp<float>(simd::min(-load(logits + row), simd::broadcast(30.f)))));
  double error = 0;
  for (Index row = 0; with_error && row < n_rows; ++row) {
    const float logit = logits[row], likelier = std::max(misses[row], 1 - misses[row]);
    error += weights[row] * (std::max(logit, 0.f) - logit * targets[row] - std::log(likelier));
  }
  for (Index row = 0; row < n_rows; ++row)
    misses[row] = weights[row] * (misses[row] - targets[row]);

  float bias_gradient = 0;
  for (Index unit = 0; unit < units; unit += kUnits) {
    V sums[2][kWide] = {};
    float totals[2] = {};
    for (Index row = 0; row < n_rows; row += 2)
      for (int i = 0; i < 2; ++i) {
        const float miss = misses[row + i];
        totals[i] += miss;
        for (int j = 0; j < kWide; ++j) {
          float* cell = hidden + (row + i) * units + unit + j * kLanes;
          const V t = load(cell), pushed = miss * t;
          sums[i][j] += pushed;
          store(cell, miss - pushed * t);
        }
      }
    bias_gradient = totals[0] + totals[1];
    for (int j = 0; j < kWide; ++j) {
      float* cell = output_gradient + unit + j * kLanes;
      store(cell, load(cell) + sums[0][j] + sums[1][j]);
    }
    // Tiles of even height: a short last one would wait on the latency of its few sums.
    for (Index input = 0, n_tiles = (n_inputs + kTall - 1) / kTall; n_tiles; --n_tiles) {
      const Index height = (n_inputs - input) / n_tiles;
      add_tile(height, x + input, 1, n_inputs, n_rows, hidden + unit,
               gradient + input * units + unit, units);
      input += height;
    }
  }
  output_gradient[units] += bias_gradient;
  return error;
}

}  // namespace net

inline void train_nets(Matrix<const float> x, Matrix<const float> targets,
                       Matrix<const float> weights, Span<const float> live, Index n_starts,
                       Span<const float> rates, double tolerance, Index first_iteration,
                       Index last_iteration, Span<float> work, Matrix<float> parameters,
                       Matrix<float> means, Matrix<float> squares, Span<double> errors,
                       Span<Index> stopped_at, Index start, Index stop) {
  const Index units = live.size, n_hidden_weights = x.cols * units;
  float* const hidden =
      work.data + -reinterpret_cast<std::uintptr_t>(work.data) % 64 / sizeof(float);
  float* __restrict const gradient = hidden + net::kChunk * units;
  for (Index n = start; n < stop; ++n) {
    float* __restrict const own = parameters[n], * __restrict const mean = means[n], * __restrict const square = squares[n];
    for (Index iteration = first_iteration; iteration < last_iteration; ++iteration) {
      if (stopped_at[n] >= 0) break;
      const bool is_last = iteration == rates.size;
      const bool checks = is_last || iteration % net::kCheckEvery == 0;
      std::fill_n(gradient, parameters.cols, 0.f);
      double error = 0;
      for (Index row = 0; row < x.rows; row += net::kChunk)
        error += net::add_gradient(x[row], std::min<Index>(net::kChunk, x.rows - row), x.cols,
                                   units, targets[n / n_starts] + row, weights[n / n_starts] + row,
                                   own, checks, hidden, gradient);
      if (checks) {
        if (is_last || std::abs(error - errors[n]) < tolerance) stopped_at[n] = iteration;
        errors[n] = error;
        if (stopped_at[n] >= 0) break;
      }
      for (Index at = 0; at < n_hidden_weights; at += units)
        for (Index unit = 0; unit < units; ++unit)
          gradient[at + unit] *= 0.5f * own[n_hidden_weights + unit];
      for (Index unit = 0; unit < units; ++unit) gradient[n_hidden_weights + unit] *= live[unit];
      const float rate = rates[iteration];
      for (Index at = 0; at < parameters.cols; ++at) {
        mean[at] = 0.9f * mean[at] + 0.1f * gradient[at];
        square[at] = 0.999f * square[at] + 0.001f * (gradient[at] * gradient[at] + 1e-16f);
        own[at] -= rate * mean[at] / std::sqrt(square[at]);
      }
    }
  }
}

}  // namespace fastrust::links
