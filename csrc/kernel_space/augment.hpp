// Rows of a Gram matrix extended by points (1 - t) phi(seed) + t phi(neighbour).
//
// A row is one real row, or two mixed, and its synthetic columns are mixed from that row while it
// is still in cache. So the output is written once.
//
// Preconditions: seeds and neighbours are rows of the square `gram`; `out` has room for both kinds.
#pragma once

#include <algorithm>

#include "views.hpp"

namespace fastrust::kernel_space {

template <class T>
inline T mix(T from, T to, T step) {
  return from + step * (to - from);
}

template <class T>
void augment_rows(Matrix<const T> gram, Span<const Id> seeds, Span<const Id> neighbors,
                  Span<const T> steps, Matrix<T> out, Index start, Index stop) {
  const Index n = gram.rows;
  const auto extend = [=](const T* __restrict real, T* __restrict synthetic) {
    for (Index j = 0; j < seeds.size; ++j)
      synthetic[j] = mix(real[seeds[j]], real[neighbors[j]], steps[j]);
  };
  for (Index row = start; row < stop; ++row) {
    T* real = out[row];
    if (row < n) {
      std::copy_n(gram[row], n, real);
    } else {
      const T *from = gram[seeds[row - n]], *to = gram[neighbors[row - n]], step = steps[row - n];
      for (Index j = 0; j < n; ++j) real[j] = mix(from[j], to[j], step);
    }
    extend(real, real + n);
  }
}

}  // namespace fastrust::kernel_space
