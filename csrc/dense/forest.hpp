// The sum of a forest of binary trees over rows of features.
//
// A node's children are neighbours, so a step is node = left + (x > threshold), without a branch. A
// leaf is its own left child under an infinite threshold. Many rows walk one tree in lockstep,
// which hides each step's latency; those that reach a leaf drop out.
//
// Preconditions: children come after their parent and inside the arrays; features are columns of x.
#pragma once

#include <algorithm>

#include "views.hpp"

namespace fastrust::dense {

struct Forest {
  Span<const Id> roots, features, lefts;
  Span<const float> thresholds;
  Span<const double> values;

  Id step(Id node, const float* row) const {
    return lefts[node] + (row[features[node]] > thresholds[node]);
  }
};

inline void forest_sum(Span<const Id> roots, Span<const Id> features, Span<const Id> lefts,
                       Span<const float> thresholds, Span<const double> values,
                       Matrix<const float> x, Span<double> sums, Index start, Index stop) {
  constexpr int kBatch = 128;
  const Forest forest{roots, features, lefts, thresholds, values};
  for (Index first = start; first < stop; first += kBatch) {
    const int count = static_cast<int>(std::min<Index>(kBatch, stop - first));
    for (Id root : roots) {
      Id nodes[kBatch], walking[kBatch];
      for (int row = 0; row < count; ++row)
        nodes[row] = forest.step(root, x[first + row]), walking[row] = row;
      for (int n_walking = count; n_walking;) {
        int kept = 0;
        for (int k = 0; k < n_walking; ++k) {
          const Id row = walking[k];
          const Id node = nodes[row] = forest.step(nodes[row], x[first + row]);
          walking[kept] = row;
          kept += lefts[node] != node;
        }
        n_walking = kept;
      }
      for (int row = 0; row < count; ++row) sums[first + row] += values[nodes[row]];
    }
  }
}

// Credits each step's change in expected value to the feature that was tested.
inline void forest_contributions(Span<const Id> roots, Span<const Id> features,
                                 Span<const Id> lefts, Span<const float> thresholds,
                                 Span<const double> values, Matrix<const float> x,
                                 Matrix<double> contributions, Index start, Index stop) {
  const Forest forest{roots, features, lefts, thresholds, values};
  for (Index row = start; row < stop; ++row)
    for (Id node : roots)
      for (Id next; (next = forest.step(node, x[row])) != node; node = next)
        contributions[row][features[node]] += values[next] - values[node];
}

}  // namespace fastrust::dense
