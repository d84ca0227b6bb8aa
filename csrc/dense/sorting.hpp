// A stable counting sort, which groups rows by a dense id in linear time.
//
// Preconditions: every key is below offsets.size - 1, and `offsets` starts as zeros.
#pragma once

#include "views.hpp"

namespace fastrust::dense {

inline void counting_sort(Span<const Id> keys, Span<Index> offsets, Span<Index> order) {
  for (Id key : keys) ++offsets[key];
  for (Index key = 1; key < offsets.size; ++key) offsets[key] += offsets[key - 1];
  for (Index row = keys.size; row-- > 0;) order[--offsets[keys[row]]] = row;
}

}  // namespace fastrust::dense
