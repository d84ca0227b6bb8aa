// The best of the nodes that only a few very long rows reach, without reading those rows.
//
// Each such node is a point with a coordinate for each long row, and a query weighs the
// coordinates. The points are the leaves of a tree, in which box b holds boxes 8 b + 1 to 8 b + 8.
// A box knows its largest coordinates, its lowest node and its least size, so it bounds their
// scores. The search opens the most promising box first, and skips those that cannot matter.
//
// Preconditions: coordinates and weights are not negative; a score never falls as its sum rises, or
// as its size falls; the last row of `bounds` is zeros, and is the place of every other node.
#pragma once

#include <algorithm>
#include <tuple>

#include "links/podium.hpp"

namespace fastrust::links {

struct Hubs {
  using Fields =
      std::tuple<Matrix<const double>, Span<const Id>, Span<const double>, Span<const Id>, Index>;
  Matrix<const double> bounds;
  Span<const Id> lowest;
  Span<const double> sizes;
  Span<const Id> places;  // by node
  Index first_leaf;
};

inline double term(double weight, double value, bool by_minimum) {
  return by_minimum ? std::min(weight, value) : weight * value;
}

// One query's weights on the long rows.
class HubShares {
 public:
  static constexpr int kMostRows = 32, kFanOut = 8, kMostLevels = 12;

  HubShares(const Hubs& hubs, const double* weights, bool by_minimum)
      : hubs_(hubs), weights_(weights), by_minimum_(by_minimum) {
    for (int row = 0; row < hubs.bounds.cols; ++row)
      if (weights[row] > 0) used_[n_used_++] = row;
  }

  explicit operator bool() const { return n_used_; }

  double added_to(double sum, Index box) const {
    for (int k = 0; k < n_used_; ++k)
      sum += term(weights_[used_[k]], hubs_.bounds[box][used_[k]], by_minimum_);
    return sum;
  }

  // Offers the nodes whose `sums` are 0. `score` takes a sum and a size.
  template <class Score>
  void search(const double* sums, Score score, Podium& podium) const {
    struct Box {
      double score;
      Id lowest, number;
    } stack[kFanOut * kMostLevels];
    const auto matters = [&](const Box& box) {
      return podium.size < podium.room || podium.beats(box.score, box.lowest, 0);
    };
    int top = 0;
    for (Id opened = 0; opened >= 0;) {
      const int bottom = top;
      for (Id number = kFanOut * opened + 1; number <= kFanOut * (opened + 1); ++number) {
        const double sum = added_to(0, number);
        if (sum == 0) continue;
        const Box box{score(sum, hubs_.sizes[number]), hubs_.lowest[number], number};
        if (!matters(box)) continue;
        if (number >= hubs_.first_leaf) {
          if (sums[box.lowest] == 0) podium.offer(box.score, box.lowest);
          continue;
        }
        int at = top++;
        for (; at > bottom && std::tie(stack[at - 1].score, box.lowest) >
                                  std::tie(box.score, stack[at - 1].lowest);
             --at)
          stack[at] = stack[at - 1];
        stack[at] = box;
      }
      while (top && !matters(stack[top - 1])) --top;
      opened = top ? stack[--top].number : -1;
    }
  }

 private:
  const Hubs& hubs_;
  const double* weights_;
  bool by_minimum_;
  int used_[kMostRows], n_used_ = 0;
};

}  // namespace fastrust::links
