// For each sparse row, solves (P + ridge I + sum w v v') x = pull + sum w (r - shift) v exactly.
//
// The design rows of a row's entries are gathered a chunk at a time, with r - shift as one more
// column, so one triangular product in register tiles gives both sides of the equation. A vector's
// worth of rows is then transposed into lanes and factored together.
//
// Preconditions: with n unknowns, a design row is v, the shift, then zeros up to a multiple of 16;
// columns are rows of the design; weights are not negative. Weights, ridges, pulls and noise may
// each be empty.
#pragma once

#include "factors/cholesky.hpp"

namespace fastrust::factors {

struct Entries {
  Span<const Id> columns;
  Span<const float> values, weights;
};

// The lower triangles of kLanes rows' sums of w [v, r] [v, r]'.
class NormalEquations {
 public:
  NormalEquations(Matrix<const float> design, Matrix<const float> prior)
      : design_(design),
        n_(prior.rows),
        vectors_(n_ / kLanes + 1),
        size_((n_ + 1) * vectors_),
        chunk_rows_(std::max<Index>(kChunkBytes / simd::kBytes / vectors_, 32)),
        chunk_(chunk_rows_ * vectors_),
        sums_(kLanes * size_),
        prior_(size_) {
    for (Index i = 0; i < n_; ++i) std::memcpy(&prior_[i * vectors_], prior[i], n_ * sizeof(float));
  }

  void build(int lane, const Entries& entries, Index begin, Index end, const float* pull) {
    Floats* sums = &sums_[lane * size_];
    std::copy(prior_.begin(), prior_.end(), sums);
    if (pull) std::memcpy(sums + n_ * vectors_, pull, n_ * sizeof(float));
    for (; begin < end; begin += chunk_rows_) {
      const Index count = std::min(chunk_rows_, end - begin);
      entries.weights.size ? gather<true>(entries, begin, count)
                           : gather<false>(entries, begin, count);
      add_chunk(count, sums);
    }
  }

  void move_to_lanes(LaneSystems& systems) const {
    const Index size = size_;
    for (Index i = 0; i <= n_; ++i)
      for (Index v = 0; v <= i / kLanes; ++v) {
        const Floats* from = &sums_[i * vectors_ + v];
        Floats square[kLanes], *to = systems[i] + v * kLanes;
#pragma GCC unroll 16
        for (int lane = 0; lane < kLanes; ++lane) square[lane] = from[lane * size];
        transpose(square);
#pragma GCC unroll 16
        for (int lane = 0; lane < kLanes; ++lane) to[lane] = square[lane];
      }
  }

 private:
  static constexpr Index kChunkBytes = 18 << 10;  // shares the first-level cache with the sums
  static constexpr Index kLookAhead = 8, kCacheLine = 64;

  // Unrolled for each width up to kVectors. The last instance, 0, takes any width.
  template <bool kWeighted, int kVectors = 8>
  void gather(const Entries entries, Index begin, Index count) {
    if constexpr (kVectors > 0)
      if (vectors_ != kVectors) return gather<kWeighted, kVectors - 1>(entries, begin, count);
    const auto design = design_;
    const Index n = n_, vectors = kVectors ? kVectors : vectors_, last = entries.columns.size - 1;
    Floats* to = chunk_.data();
    for (Index at = begin; at < begin + count; ++at, to += vectors) {
      const float* from = design[entries.columns[at]];
      const float* soon = design[entries.columns[std::min(at + kLookAhead, last)]];
      const float root = kWeighted ? std::sqrt(entries.weights[at]) : 1;
#pragma GCC unroll 8
      for (Index v = 0; v < vectors; ++v) {
        if (v * simd::kBytes % kCacheLine == 0) __builtin_prefetch(soon + v * kLanes);
        to[v] = simd::load(from + v * kLanes) * root;
      }
      reinterpret_cast<float*>(to)[n] = (entries.values[at] - from[n]) * root;
    }
  }

  // Panels two vectors wide. A panel's first rows reach only its first vector.
  [[gnu::noinline]] void add_chunk(Index count, Floats* sums) const {
    const Index rows = n_ + 1;
    const auto from = [&](Index column) {
      return Operand{reinterpret_cast<const float*>(chunk_.data()) + column, vectors_ * kLanes};
    };
    for (Index v = 0; v < vectors_; v += 2) {
      const Index column = v * kLanes;
      product_rows<kLanes, 1, true>(rows - column, from(column), from(column), count,
                                    sums + column * vectors_ + v, vectors_);
      for (Index row = column + kLanes, height; row < rows; row += height) {
        // The last two tiles share their rows: a thin one would wait on its own sums.
        const Index left = rows - row;
        height = left <= kTileRows ? left : std::min<Index>(kTileRows, (left + 1) / 2);
        product_rows<kTileRows, 2, true>(height, from(row), from(column), count,
                                         sums + row * vectors_ + v, vectors_);
      }
    }
  }

  Matrix<const float> design_;
  Index n_, vectors_, size_, chunk_rows_;
  std::vector<Floats> chunk_, sums_, prior_;
};

inline void solve_rows(Span<const Index> offsets, Span<const Id> columns, Span<const float> values,
                       Span<const float> weights, Matrix<const float> design,
                       Matrix<const float> prior, Span<const float> ridges,
                       Matrix<const float> pulls, Matrix<float> noise, Matrix<float> solutions,
                       Index start, Index stop) {
  const Index n = prior.rows;
  NormalEquations equations(design, prior);
  LaneSystems systems(n);
  for (Index first = start; first < stop; first += kLanes) {
    const int count = static_cast<int>(std::min<Index>(kLanes, stop - first));
    Floats ridge{};
    for (int lane = 0; lane < count; ++lane) {
      const Index row = first + lane;
      equations.build(lane, {columns, values, weights}, offsets[row], offsets[row + 1],
                      pulls.rows ? pulls[row] : nullptr);
      if (ridges.size) ridge[lane] = ridges[row];
    }
    equations.move_to_lanes(systems);
    for (Index j = 0; j < n; ++j) systems[j][j] += ridge;
    systems.factor();

    Floats* x = systems[n];
    const auto solve_into = [&](Matrix<float> out) {
      systems.substitute_back(x);
      for (int lane = 0; lane < count; ++lane)
        for (Index j = 0; j < n; ++j) out[first + lane][j] = x[j][lane];
    };
    solve_into(solutions);
    if (!noise.rows) continue;
    for (int lane = 0; lane < count; ++lane)
      for (Index j = 0; j < n; ++j) x[j][lane] = noise[first + lane][j];
    solve_into(noise);
  }
}

}  // namespace fastrust::factors
