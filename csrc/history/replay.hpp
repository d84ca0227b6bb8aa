// Answers questions about pairs from the events before them, in one pass over a history.
//
// Each question says how many events it may see. The pass applies events to some tallies until
// that many are in, and then the answer is read off them. A hash table numbers the links, which
// are the pairs that have met. Link l has the arcs 2 l, from its lower node, and 2 l + 1.
//
// Preconditions: events are in order of time, without loops; `visible` never decreases; all state
// starts as zeros; the table has a power of two of cells, over 1.5 times the most links there can
// be. Questions that see no further events change nothing, so threads may share them out.
#pragma once

#include <algorithm>
#include <tuple>

#include "views.hpp"

namespace fastrust::history {

struct Log {
  using Fields = std::tuple<Span<const Id>, Span<const Id>, Span<const double>, Span<const double>,
                            double, bool>;
  Span<const Id> sources, targets;
  Span<const double> weights, times;
  double present;  // a later event counts as having happened then
  bool both_ways;

  double time(Index event) const { return std::min(times[event], present); }
};

struct Questions {
  using Fields = std::tuple<Span<const Id>, Span<const Id>, Span<const double>, Span<const Index>>;
  Span<const Id> sources, targets;
  Span<const double> times;
  Span<const Index> visible;
};

enum Used { kEvents, kLinks };

struct Links {
  using Fields = std::tuple<Matrix<Index>, Span<Index>>;
  Matrix<Index> table;  // a link's key and its number
  Span<Index> used;

  static Index key_of(Id u, Id v) { return (Index{std::min(u, v)} << 32 | std::max(u, v)) + 1; }

  Index home(Index key) const {
    return (static_cast<std::uint64_t>(key) * 0x9E3779B97F4A7C15u >> 32) & (table.rows - 1);
  }

  Index* cell(Index key) const {
    Index at = home(key);
    while (table[at][0] && table[at][0] != key) at = (at + 1) & (table.rows - 1);
    return table[at];
  }

  void prefetch(Id u, Id v) const { __builtin_prefetch(table[home(key_of(u, v))]); }

  // The arc u -> v, or -1. The arc v -> u differs in its last bit.
  Index find_arc(Id u, Id v) const {
    const Index* found = cell(key_of(u, v));
    return found[0] ? 2 * found[1] + (u > v) : -1;
  }
};

// Applies the events before `visible`, and says whether there were any.
template <class Tallies>
inline bool advance(const Log& log, const Links& links, const Tallies& tallies, Index visible) {
  constexpr Index kAhead = 6;
  const bool is_behind = links.used[kEvents] < visible;
  while (links.used[kEvents] < visible) {
    const Index event = links.used[kEvents]++;
    if (event + kAhead < log.sources.size) {
      const Id u = log.sources[event + kAhead], v = log.targets[event + kAhead];
      links.prefetch(u, v), tallies.prefetch(u), tallies.prefetch(v);
    }
    const Id u = log.sources[event], v = log.targets[event];
    const Index key = Links::key_of(u, v);
    Index* cell = links.cell(key);
    const bool is_new = !cell[0];
    if (is_new) cell[0] = key, cell[1] = links.used[kLinks]++;
    tallies.apply(log, event, 2 * cell[1] + (u > v), is_new);
  }
  return is_behind;
}

}  // namespace fastrust::history
