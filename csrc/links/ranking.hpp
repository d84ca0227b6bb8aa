// Each source's best candidates, exactly, from a row of weighted middle nodes.
//
// A candidate's sum is the weight of the middles whose rows hold it. Its score is that sum over
//
//   divisor . (1, smaller size, larger size, product of the sizes, sum)
//
// Nodes are numbered by rising degree, so the long rows come last, and by then the field is closed:
// - under a divisor of 1, once the weight that is left cannot lift a newcomer into the best;
// - at the very last row, as the candidates that only it holds rank in the order of that row.
// From then on rows are only scanned for those still in the running; or, where these are few, they
// look for the remaining middles in their own rows. Weights are added in one order either way, so
// equal sums tie exactly. Ties go to the lower number.
//
// Rows with values are walked in full. The very longest rows are not among the middles: see Hubs.
//
// Preconditions: all rows are sorted, and `back` is the transpose of the rows of the middles;
// no product of a weight and a value is 0; without values, sizes never fall as numbers rise;
// `sums`, `running` and `pending` are zero, and are left so; `touched` has a spare entry and
// `running` three; `best` is -1 on entry, and stays so where candidates run out.
#pragma once

#include <limits>

#include "graph/rows.hpp"
#include "links/hubs.hpp"

namespace fastrust::links {

struct Lists {
  using Fields = std::tuple<Span<const Index>, Span<const Id>, Span<const double>>;
  Span<const Index> offsets;
  Span<const Id> nodes;
  Span<const double> values;  // empty if all are 1

  graph::Rows rows() const {
    return {{offsets.data, offsets.size - 1}, {offsets.data + 1, offsets.size - 1}, nodes};
  }
};

// The last step of the walks, and how their sums become scores.
struct Ranking {
  using Fields =
      std::tuple<Lists, Lists, Lists, Hubs, Span<const double>, Span<const double>, bool>;
  Lists rows, back, barred;
  Hubs hubs;
  Span<const double> sizes, divisor;
  bool by_minimum;  // a term is the lesser of a weight and a value, and not their product
};

// The candidates of one source that are in the running.
struct Field {
  double* sums;
  std::uint8_t* running;  // set only once the field is closed
  Id* nodes;
  Index size = 0;

  Span<Id> all() const { return {nodes, size}; }

  void walk(Span<const Id> row, double weight) {
    Id* next = nodes + size;
    double* const table = sums;
#pragma GCC unroll 4
    for (Id node : row) {
      std::uint64_t bits;
      std::memcpy(&bits, table + node, sizeof bits);
      *next = node;
      next += !bits;
      table[node] += weight;
    }
    size = next - nodes;
  }

  void walk(Span<const Id> row, double weight, const double* values, bool by_minimum) {
    for (Index at = 0; at < row.size; ++at) {
      nodes[size] = row[at], size += sums[row[at]] == 0;
      sums[row[at]] += term(weight, values[at], by_minimum);
    }
  }

  void admit_first(Span<const Id> row, Index count) {
    for (Index at = 0, wanted = size + count; at < row.size && size < wanted; ++at)
      if (sums[row[at]] == 0) nodes[size++] = row[at];
  }

  void close(double least_sum) {
    const Field field = *this;  // or each byte written could alias its pointers
    Id* kept = nodes;
#pragma GCC unroll 4
    for (Id node : all()) {
      if (field.sums[node] < least_sum) {
        field.sums[node] = 0, field.running[node] = 0;
      } else {
        field.running[node] = 1, *kept++ = node;
      }
    }
    size = kept - nodes;
  }

  void scan(Span<const Id> row, double weight) const {
    graph::for_each_marked(row, running, [&](Index at) { sums[row[at]] += weight; });
  }

  // `pending` holds the weight of each remaining middle, the lowest of which is `first`.
  void look_up(const graph::Rows& back, const double* pending, Id first) const {
    for (Id node : all()) {
      const auto row = back[node];
      const Id* middle = row.end();
      while (middle - row.begin() >= 8 && middle[-8] >= first) middle -= 8;
      double sum = sums[node];
      for (middle -= std::min<Index>(8, middle - row.begin()); middle != row.end(); ++middle)
        sum += pending[*middle];
      sums[node] = sum;
    }
  }

  void offer_to(Podium& podium) const {
    const auto reaches = [&](Id node) { return sums[node] >= podium.bar; };
    for (Id *at = nodes, *end = nodes + size; (at = std::find_if(at, end, reaches)) != end; ++at)
      podium.offer(sums[*at], *at);
  }
};

inline void rank_candidates(Ranking ranking, Span<const Id> sources, Lists near,
                            Matrix<const double> hub_weights, Span<double> sums,
                            Span<std::uint8_t> running, Span<double> pending, Span<Id> touched,
                            Span<const Index> best_offsets, Span<Id> best, Span<double> best_scores,
                            Index start, Index stop) {
  // In scanned entries: looking a candidate up, checking one, and walking an entry.
  constexpr Index kLookUpCost = 64, kCheckCost = 4, kWalkCost = 4;
  const auto rows = ranking.rows.rows(), back = ranking.back.rows(), barred = ranking.barred.rows();
  const auto middle_offsets = near.offsets;
  const auto middles = near.nodes;
  const auto weights = near.values;
  const auto sizes = ranking.sizes, divisor = ranking.divisor, values = ranking.rows.values;
  const bool is_plain = divisor[0] == 1;

  for (Index query = start; query < stop; ++query) {
    const Id source = sources[query];
    const Index room = best_offsets[query + 1] - best_offsets[query];
    if (!room) continue;
    Podium podium{&best[best_offsets[query]], &best_scores[best_offsets[query]], room};
    const auto set_barred = [&](double value) {
      sums[source] = value;
      for (Id node : barred[source]) sums[node] = value;
    };
    set_barred(-std::numeric_limits<double>::infinity());  // never zero, so never admitted

    const Index first = middle_offsets[query], end = middle_offsets[query + 1];
    Index entries_left = 0, since_check = 0;
    const HubShares hubs(ranking.hubs, hub_weights[query], ranking.by_minimum);
    double weight_left = hubs.added_to(0, 0);
    for (Index at = first; at < end; ++at)
      entries_left += rows.degree(middles[at]), weight_left += weights[at];
    const double half = weight_left / 2, slack = 1e-9 * weight_left;
    Field field{sums.data, running.data, touched.data};
    bool is_open = true;

    for (Index at = first; at < end; ++at) {
      const auto row = rows[middles[at]];
      if (at + 2 < end) __builtin_prefetch(rows[middles[at + 2]].data);
      if (values.size) {
        field.walk(row, weights[at], &values[rows.starts[middles[at]]], ranking.by_minimum);
        continue;
      }
      since_check += row.size * (is_open ? kWalkCost : 1);
      if (is_plain && weight_left < half && field.size >= room &&
          since_check > kCheckCost * field.size) {
        Podium leaders = podium;
        leaders.bar = std::max(podium.bar, weight_left + 2 * slack);
        field.offer_to(leaders);
        since_check = 0;
        if (leaders.size == room) {
          podium.bar = leaders.bar, is_open = false;
          field.close(podium.bar - weight_left - slack);
        }
      }
      if (is_open && at + 1 == end && !hubs && row.size > field.size + room) {
        field.admit_first(row, room);
        field.close(0);
        is_open = false;
      }
      if (is_open) {
        field.walk(row, weights[at]);
      } else if (entries_left < kLookUpCost * field.size) {
        field.scan(row, weights[at]);
      } else {
        for (Index k = at; k < end; ++k) pending[middles[k]] = weights[k];
        field.look_up(back, pending.data, middles[at]);
        for (Index k = at; k < end; ++k) pending[middles[k]] = 0;
        break;
      }
      entries_left -= row.size, weight_left -= weights[at];
    }

    const auto score = [&](double sum, double size) {
      if (is_plain) return sum;
      const double low = std::min(sizes[source], size), high = std::max(sizes[source], size);
      const double by = divisor[1] * low + divisor[2] * high + divisor[3] * low * high;
      return sum / std::max(by + divisor[4] * sum, 0.);  // only a box's bound can be infinite
    };
    if (hubs)
      for (Id node : field.all()) sums[node] = hubs.added_to(sums[node], ranking.hubs.places[node]);
    if (!is_plain)
      for (Id node : field.all()) sums[node] = score(sums[node], sizes[node]);
    field.offer_to(podium);
    if (hubs && is_open) hubs.search(sums.data, score, podium);
    podium.sort();
    for (Id node : field.all()) field.sums[node] = 0, field.running[node] = 0;
    set_barred(0);
  }
}

}  // namespace fastrust::links
