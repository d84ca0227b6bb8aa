// Symmetric systems of n unknowns, one to a vector lane, so that no step needs a shuffle or a sum
// across lanes.
//
// The right-hand side is row n of the lower triangle. Factoring A = L L' then leaves L^-1 b there,
// and only the backward substitution remains. An unknown whose pivot is lost to rounding is set
// to 0, so a singular system still has a finite solution.
#pragma once

#include <cmath>
#include <vector>

#include "factors/tiles.hpp"

namespace fastrust::factors {

class LaneSystems {
 public:
  explicit LaneSystems(Index n)
      : n_(n),
        stride_(round_up(n + kColumns, kLanes) + 1),  // odd, or rows would share cache sets
        cells_((n + kRows) * stride_),
        inverse_pivots_(n) {}

  // Has room for whole vectors' worth of cells. Those above the diagonal are ignored.
  Floats* operator[](Index row) { return cells_.data() + row * stride_; }

  void factor() {
    auto& self = *this;
    for (Index first = 0; first < n_; first += kColumns) {
      const Index last = std::min(first + kColumns, n_);
      Floats floors[kColumns];
      for (Index j = first; j < last; ++j) floors[j - first] = self[j][j] * kLostPivot;
      for (Index row = first; row <= n_; row += kRows) subtract_earlier_columns(row, first);
      for (Index j = first; j < last; ++j) finish_column(j, first, floors[j - first]);
    }
  }

  // x <- L'^-1 x
  void substitute_back(Floats* x) {
    for (Index j = n_; j-- > 0;) {
      const Floats known = x[j] *= inverse_pivots_[j];
      const Floats* row = (*this)[j];
      for (Index k = 0; k < j; ++k) x[k] -= row[k] * known;
    }
  }

 private:
  static constexpr int kRows = 4, kColumns = 3;
  static constexpr float kLostPivot = 1e-6f;

  void subtract_earlier_columns(Index row, Index column) {
    Floats* const left = (*this)[row];
    const Floats* const right = (*this)[column];
    const Index stride = stride_;
    Floats sums[kRows][kColumns];
#pragma GCC unroll 12
    for (int cell = 0; cell < kRows * kColumns; ++cell)
      sums[cell / kColumns][cell % kColumns] =
          left[cell / kColumns * stride + column + cell % kColumns];
    for (Index k = 0; k < column; ++k)
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r)
#pragma GCC unroll 3
        for (int c = 0; c < kColumns; ++c)
          sums[r][c] -= left[r * stride + k] * right[c * stride + k];
#pragma GCC unroll 12
    for (int cell = 0; cell < kRows * kColumns; ++cell)
      left[cell / kColumns * stride + column + cell % kColumns] =
          sums[cell / kColumns][cell % kColumns];
  }

  void finish_column(Index j, Index first, Floats floor) {
    static_assert(kColumns == 3);
    auto& self = *this;
    const Floats one_back = j > first ? self[j][j - 1] : Floats{};
    const Floats two_back = j > first + 1 ? self[j][j - 2] : Floats{};
    const Floats pivot = self[j][j] - one_back * one_back - two_back * two_back;
    Floats root = simd::max(pivot, floor);
    for (int lane = 0; lane < kLanes; ++lane) root[lane] = std::sqrt(root[lane]);
    const Floats inverse = inverse_pivots_[j] = pivot > floor ? 1 / root : Floats{};
    const Index one = std::max(j - 1, first), two = std::max(j - 2, first);
    for (Index i = j + 1; i <= n_; ++i) {
      Floats* row = self[i];
      row[j] = (row[j] - row[one] * one_back - row[two] * two_back) * inverse;
    }
  }

  Index n_, stride_;
  std::vector<Floats> cells_, inverse_pivots_;
};

}  // namespace fastrust::factors
