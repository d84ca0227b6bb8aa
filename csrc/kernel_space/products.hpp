// What BLAS lacks for a Gram matrix: the Gaussian's pass over a block of inner products, products
// of sparse rows, and a weighted sum of chosen rows.
//
// Preconditions: shapes agree, and every index is inside the array that it points into.
#pragma once

#include <algorithm>

#include "simd.hpp"

namespace fastrust::kernel_space {

// block[i][j] = exp(-gamma |a_i - b_j|^2), from the product a_i . b_j and the squared norms.
template <class T>
void gaussian_in_place(Matrix<T> block, Span<const T> row_norms, Span<const T> column_norms,
                       double gamma) {
  constexpr int kLanes = simd::kLanes<T>;
  const T rate = static_cast<T>(gamma);
  // Far above the subnormals, which would slow every later product with these values.
  const auto lowest = simd::broadcast<T>(sizeof(T) == 4 ? -60 : -600);
  const Index whole = block.cols / kLanes * kLanes, rest = block.cols - whole;
  T last_norms[kLanes] = {}, last[kLanes] = {};
  std::copy_n(column_norms.data + whole, rest, last_norms);
  for (Index row = 0; row < block.rows; ++row) {
    const T own = row_norms[row];
    const auto convert = [=](T* values, const T* norms) {
      const auto power = (simd::load(values) * 2 - (simd::load(norms) + own)) * rate;
      simd::store(values, simd::exp<T>(simd::max(simd::min(power, simd::Vec<T>{}), lowest)));
    };
    T* values = block[row];
#pragma GCC unroll 2
    for (Index at = 0; at < whole; at += kLanes) convert(values + at, column_norms.data + at);
    if (rest) {
      std::copy_n(values + whole, rest, last);
      convert(last, last_norms);
      std::copy_n(last, rest, values + whole);
    }
  }
}

// products = A B', with A by row and B by feature, so that only shared features cost anything.
inline void sparse_products(Span<const Index> offsets, Span<const Id> features,
                            Span<const double> values, Span<const Index> holder_offsets,
                            Span<const Id> holders, Span<const double> held,
                            Matrix<double> products) {
  for (Index row = 0; row < products.rows; ++row) {
    double* sums = products[row];
    std::fill_n(sums, products.cols, 0.0);
    for (Index at = offsets[row]; at < offsets[row + 1]; ++at) {
      const double value = values[at];
      const Index stop = holder_offsets[features[at] + 1];
      for (Index other = holder_offsets[features[at]]; other < stop; ++other)
        sums[holders[other]] += value * held[other];
    }
  }
}

// sums += weights @ matrix[rows], in float64, over columns start to stop.
template <class T>
void add_rows(Matrix<const T> matrix, Span<const Id> rows, Span<const double> weights,
              Span<double> sums, Index start, Index stop) {
  double* __restrict total = sums.data;
  Index at = 0;
  for (; at + 4 <= rows.size; at += 4) {
    const T *a = matrix[rows[at]], *b = matrix[rows[at + 1]];
    const T *c = matrix[rows[at + 2]], *d = matrix[rows[at + 3]];
    const double wa = weights[at], wb = weights[at + 1], wc = weights[at + 2], wd = weights[at + 3];
    for (Index j = start; j < stop; ++j) total[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j];
  }
  for (; at < rows.size; ++at) {
    const T* a = matrix[rows[at]];
    const double weight = weights[at];
    for (Index j = start; j < stop; ++j) total[j] += weight * a[j];
  }
}

}  // namespace fastrust::kernel_space
