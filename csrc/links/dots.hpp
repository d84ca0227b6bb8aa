// Dot products of sparse rows: one row of each query with several others.
//
// The one is scattered into a dense vector, which the others gather from. A row
// number of -1, or an empty row, gives NaN.
//
// Preconditions: `others` and `dots` have a column for each query; `dense` is zero, and is left so.
#pragma once

#include <cmath>

#include "views.hpp"

namespace fastrust::links {

inline void dot_rows(Span<const Index> offsets, Span<const Index> columns, Span<const float> values,
                     Span<const Id> rows, Matrix<const Id> others, Span<float> dense,
                     Matrix<float> dots, Index start, Index stop) {
  for (Index query = start; query < stop; ++query) {
    const Index first = offsets[rows[query]], last = offsets[rows[query] + 1];
    if (query == start || rows[query] != rows[query - 1])
      for (Index at = first; at < last; ++at) dense[columns[at]] = values[at];
    for (Index k = 0; k < others.rows; ++k) {
      const Id other = others[k][query];
      if (first == last || other < 0 || offsets[other] == offsets[other + 1]) {
        dots[k][query] = NAN;
        continue;
      }
      float sums[4] = {};
      Index at = offsets[other];
      for (; at + 4 <= offsets[other + 1]; at += 4)
        for (int lane = 0; lane < 4; ++lane)
          sums[lane] += dense[columns[at + lane]] * values[at + lane];
      for (; at < offsets[other + 1]; ++at) sums[0] += dense[columns[at]] * values[at];
      dots[k][query] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    if (query + 1 == stop || rows[query] != rows[query + 1])
      for (Index at = first; at < last; ++at) dense[columns[at]] = 0;
  }
}

}  // namespace fastrust::links
