// Views of contiguous arrays that the caller owns. Kernels take nothing else but scalars.
#pragma once

#include <cstdint>

namespace fastrust {

using Index = std::int64_t;  // offsets and counts
using Id = std::int32_t;     // a dense id: a node, a user, an item, a row

template <class T>
struct Span {
  T* data;
  Index size;

  T& operator[](Index i) const { return data[i]; }
  T* begin() const { return data; }
  T* end() const { return data + size; }
};

// Row-major, without padding.
template <class T>
struct Matrix {
  T* data;
  Index rows, cols;

  T* operator[](Index row) const { return data + row * cols; }
};

}  // namespace fastrust
