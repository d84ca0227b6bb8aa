// Each source's best candidates, exactly, from a row of weighted middle nodes.
//
// A candidate's sum is the weight of the middles whose rows hold it. Its score is that sum over
//
//   divisor . (1, smaller size, larger size, product of the sizes, sum)
//
// Nodes are numbered by rising degree, so the long rows come last, and they need not be walked:
// - under a divisor of 1, once the weight that is left cannot lift a newcomer into the best;
// - the very last, as the candidates that only it holds rank in the order of its row.
// The few candidates still in the running then look for the remaining middles in their own rows.
// Weights are added in one order either way, so equal sums tie exactly. Ties go to the lower
// number.
//
// Preconditions: all rows are sorted, and `back` is the transpose of the rows of the middles;
// weights are positive; sizes never fall as numbers rise; `sums` and `marks` are zero, and are left
// so; `touched` has a spare entry; `best` is -1 on entry, and stays so where candidates run out.
#pragma once

#include <limits>

#include "graph/rows.hpp"

namespace fastrust::links {

// The best entries so far, as a heap with the worst on top.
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

inline graph::Rows rows_of(Span<const Index> offsets, Span<const Id> members) {
  return {{offsets.data, offsets.size - 1}, {offsets.data + 1, offsets.size - 1}, members};
}

inline void rank_candidates(Span<const Id> sources, Span<const Index> middle_offsets,
                            Span<const Id> middles, Span<const double> weights,
                            Span<const Index> offsets, Span<const Id> members,
                            Span<const Index> back_offsets, Span<const Id> back_members,
                            Span<const Index> barred_offsets, Span<const Id> barred_members,
                            Span<const double> sizes, Span<const double> divisor, Span<double> sums,
                            Span<double> marks, Span<Id> touched, Span<const Index> best_offsets,
                            Span<Id> best, Span<double> best_scores, Index start, Index stop) {
  constexpr Index kLookUpCost = 24, kCheckCost = 4;  // of a candidate, in walked entries
  const auto rows = rows_of(offsets, members), back = rows_of(back_offsets, back_members),
             barred = rows_of(barred_offsets, barred_members);
  const bool is_plain = divisor[0] == 1;

  for (Index query = start; query < stop; ++query) {
    const Id source = sources[query];
    const Index room = best_offsets[query + 1] - best_offsets[query];
    if (!room) continue;
    const Podium empty{&best[best_offsets[query]], &best_scores[best_offsets[query]], room};
    const auto set_barred = [&](double value) {
      sums[source] = value;
      for (Id node : barred[source]) sums[node] = value;
    };
    set_barred(-std::numeric_limits<double>::infinity());  // never zero, so never touched

    Index at = middle_offsets[query], entries_left = 0, n_touched = 0, next_check = room;
    const Index end = middle_offsets[query + 1];
    double weight_left = 0, least_sum = 0;
    for (Index k = at; k < end; ++k)
      entries_left += rows.degree(middles[k]), weight_left += weights[k];
    const double slack = 1e-9 * weight_left;

    for (; at < end; ++at) {
      const auto row = rows[middles[at]];
      if (at + 2 < end) __builtin_prefetch(rows[middles[at + 2]].data);
      if (is_plain && n_touched >= next_check && entries_left > kCheckCost * n_touched) {
        next_check = n_touched + n_touched / 2;
        Podium leaders = empty;
        leaders.bar = weight_left + slack;
        for (Index k = 0; k < n_touched; ++k)
          if (sums[touched[k]] > leaders.bar) leaders.offer(sums[touched[k]], touched[k]);
        if (leaders.size == room) {
          const double needed = leaders.bar - weight_left - slack;
          Index n_running = 0;
          for (Index k = 0; k < n_touched; ++k) n_running += sums[touched[k]] >= needed;
          if (kLookUpCost * n_running < entries_left) {
            least_sum = needed;
            break;
          }
        }
      }
      if (at + 1 == end && row.size > kLookUpCost * (n_touched + room)) {
        for (Index k = 0, wanted = n_touched + room; k < row.size && n_touched < wanted; ++k)
          if (sums[row[k]] == 0) touched[n_touched++] = row[k];
        break;
      }
      const double weight = weights[at];
#pragma GCC unroll 4
      for (Id node : row) {
        std::uint64_t bits;
        std::memcpy(&bits, &sums[node], sizeof bits);
        touched[n_touched] = node;
        n_touched += !bits;
        sums[node] += weight;
      }
      entries_left -= row.size, weight_left -= weight;
    }

    if (at < end) {
      for (Index k = at; k < end; ++k) marks[middles[k]] = weights[k];
      for (Index k = 0; k < n_touched; ++k) {
        double sum = sums[touched[k]];
        if (sum < least_sum) continue;
        const auto row = back[touched[k]];
        const Id* middle = row.end();
        while (middle != row.begin() && middle[-1] >= middles[at]) --middle;
        for (; middle != row.end(); ++middle) sum += marks[*middle];
        sums[touched[k]] = sum;
      }
      for (Index k = at; k < end; ++k) marks[middles[k]] = 0;
    }

    Podium podium = empty;
    for (Index k = 0; k < n_touched; ++k) {
      const Id node = touched[k];
      double score = sums[node];
      sums[node] = 0;
      if (!is_plain) {
        const double low = std::min(sizes[source], sizes[node]),
                     high = std::max(sizes[source], sizes[node]);
        score /=
            divisor[1] * low + divisor[2] * high + divisor[3] * low * high + divisor[4] * score;
      }
      if (score >= podium.bar) podium.offer(score, node);
    }
    podium.sort();
    set_barred(0);
  }
}

}  // namespace fastrust::links
