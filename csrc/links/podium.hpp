// The best candidates so far. Ties go to the lower node.
#pragma once

#include "views.hpp"

namespace fastrust::links {

// A heap with the worst on top.
struct Podium {
  Id* nodes;
  double* scores;
  Index room, size = 0;
  double bar = 0;  // nothing below it can enter

  bool beats(double score, Id node, Index at) const {
    return score > scores[at] || (score == scores[at] && node < nodes[at]);
  }
  void put(Index at, double score, Id node) { scores[at] = score, nodes[at] = node; }

  void sink(double score, Id node, Index end) {
    Index at = 0;
    for (Index child; (child = 2 * at + 1) < end; at = child) {
      if (child + 1 < end && beats(scores[child], nodes[child], child + 1)) ++child;
      if (!beats(score, node, child)) break;
      put(at, scores[child], nodes[child]);
    }
    put(at, score, node);
  }

  void offer(double score, Id node) {
    if (size < room) {
      Index at = size++;
      for (; at && !beats(score, node, (at - 1) / 2); at = (at - 1) / 2)
        put(at, scores[(at - 1) / 2], nodes[(at - 1) / 2]);
      put(at, score, node);
    } else if (beats(score, node, 0)) {
      sink(score, node, size);
    }
    if (size == room) bar = scores[0];
  }

  void sort() {
    for (Index end = size - 1; end > 0; --end) {
      const double score = scores[end];
      const Id node = nodes[end];
      put(end, scores[0], nodes[0]);
      sink(score, node, end);
    }
  }
};

}  // namespace fastrust::links
