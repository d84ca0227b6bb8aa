// Describes pairs from the events before them, in one pass over a history.
//
// Each query says how many events it may see. The pass applies events until that many are in, and
// then reads the query's features off running tallies. Applying an event costs O(1), amortised;
// a query costs its smaller degree, as each of that end's neighbours is looked up in a hash table
// of links. A full row moves to the top of the arena and doubles its room.
//
// Preconditions: events are in order of time, without loops; `visible` never decreases; all state
// starts as zeros. With L the most links there can be, the arena has 8 L slots, `arcs` 2 L rows
// and the table a power of two of over 1.5 L cells. The layouts below match trust/history.py.
#pragma once

#include <algorithm>
#include <cmath>

#include "views.hpp"

namespace fastrust::history {

constexpr int kMemories = 3;
// What a node has given, or received. The faded counts are as of kLastTime.
enum Tally {
  kCount,
  kTrust,
  kDistrust,
  kStrength,
  kLastStrength,
  kMood,
  kEffect,
  kCurvature,
  kFirstTime,
  kLastTime,
  kFaded,
  kTallies = kFaded + 2 * kMemories
};
enum Arc { kState, kArcTrust, kArcDistrust, kArcStrength, kArcTime, kArcFields };
enum Used { kEvents, kLinks, kSlots };
enum State { kAbsent, kTrusts, kDistrusts, kUnsigned };

struct History {
  Matrix<double> tallies, arcs;  // two rows a node, given then received; two rows a link
  Span<Index> starts, ends;
  Span<Id> neighbors, slot_arcs;
  Matrix<Index> table;  // a link's key and its number
  Span<Index> used;
  Span<const double> fading;  // rates, per unit of time

  Index* cell(Id u, Id v, Index& key) const {
    key = (Index{std::min(u, v)} << 32 | std::max(u, v)) + 1;
    const Index mask = table.rows - 1;
    Index at = (static_cast<std::uint64_t>(key) * 0x9E3779B97F4A7C15u >> 32) & mask;
    while (table[at][0] && table[at][0] != key) at = (at + 1) & mask;
    return table[at];
  }

  // The row of `arcs` for u -> v, or -1. That of v -> u differs in its last bit.
  Index find_arc(Id u, Id v) const {
    Index key;
    const Index* found = cell(u, v, key);
    return found[0] ? 2 * found[1] + (u > v) : -1;
  }

  int code(Index arc) const { return int(arcs[arc][kState]) | int(arcs[arc ^ 1][kState]) << 2; }

  void append(Id node, Id neighbor, Index arc) const {
    const Index degree = ends[node] - starts[node];
    if (!(degree & (degree - 1))) {
      std::copy_n(neighbors.data + starts[node], degree, neighbors.data + used[kSlots]);
      std::copy_n(slot_arcs.data + starts[node], degree, slot_arcs.data + used[kSlots]);
      starts[node] = used[kSlots], ends[node] = used[kSlots] + degree;
      used[kSlots] += std::max<Index>(2 * degree, 1);
    }
    neighbors[ends[node]] = neighbor, slot_arcs[ends[node]++] = static_cast<Id>(arc);
  }

  void fade(const double* tally, double time, double* faded) const {
    for (int k = 0; k < kMemories; ++k) {
      const double kept = tally[kCount] ? std::exp(fading[k] * (tally[kLastTime] - time)) : 0;
      faded[2 * k] = tally[kFaded + 2 * k] * kept;
      faded[2 * k + 1] = tally[kFaded + 2 * k + 1] * kept;
    }
  }

  // A strength is a rating's distance above the threshold: 0 has no sign.
  void apply(Id u, Id v, double strength, double time) const {
    Index key, *found = cell(u, v, key);
    if (!found[0]) {
      found[0] = key, found[1] = used[kLinks]++;
      append(u, v, 2 * found[1] + (u > v)), append(v, u, 2 * found[1] + (v > u));
    }
    const bool trusts = strength > 0, distrusts = strength < 0;
    double* arc = arcs[2 * found[1] + (u > v)];
    arc[kState] = trusts ? kTrusts : distrusts ? kDistrusts : kUnsigned;
    arc[kArcTrust] += trusts, arc[kArcDistrust] += distrusts;
    arc[kArcStrength] = strength, arc[kArcTime] = time;

    double *given = tallies[2 * Index{u}], *received = tallies[2 * Index{v} + 1];
    const double expected = 1 / (1 + std::exp(-2 - given[kEffect] - received[kEffect]));
    for (double* tally : {given, received}) {
      fade(tally, time, tally + kFaded);
      if (!tally[kCount]++) tally[kFirstTime] = time;
      tally[kLastTime] = time;
      if (!trusts && !distrusts) continue;
      for (int k = 0; k < kMemories; ++k) ++tally[kFaded + 2 * k + distrusts];
      ++tally[trusts ? kTrust : kDistrust];
      tally[kStrength] += strength, tally[kLastStrength] = strength;
      tally[kMood] += (trusts - distrusts - tally[kMood]) / 4;
      // One Newton step on a logistic model of rater plus ratee, which slowly forgets.
      tally[kCurvature] = 0.95 * tally[kCurvature] + expected * (1 - expected);
      tally[kEffect] += (trusts - expected) / (tally[kCurvature] + 0.7);
    }
  }

  // Times come out as ages, infinite for what has never happened.
  void describe(Id u, Id v, double time, Matrix<const Id> motifs, double* out) const {
    for (Index row : {2 * Index{u}, 2 * Index{u} + 1, 2 * Index{v}, 2 * Index{v} + 1}) {
      std::copy_n(tallies[row], kFaded, out);
      for (int at : {kFirstTime, kLastTime}) out[at] = out[kCount] ? time - out[at] : INFINITY;
      fade(tallies[row], time, out + kFaded);
      out += kTallies;
    }
    const Index own = find_arc(u, v);
    for (int reverse = 0; reverse < 2; ++reverse, out += kArcFields) {
      if (own >= 0) std::copy_n(arcs[own ^ reverse], kArcFields, out);
      out[kArcTime] = out[kState] ? time - out[kArcTime] : INFINITY;
    }
    const bool from_u = ends[u] - starts[u] <= ends[v] - starts[v];
    const Id near = from_u ? u : v, far = from_u ? v : u;
    for (Index slot = starts[near]; slot < ends[near]; ++slot) {
      const Index other = find_arc(far, neighbors[slot]);
      if (other < 0) continue;
      const int mine = code(slot_arcs[slot]), theirs = code(other);
      const Id* motif = motifs[from_u ? mine << 4 | theirs : theirs << 4 | mine];
      for (Index column = 0; column < motifs.cols; ++column) out[column] += motif[column];
    }
  }
};

inline void replay(Span<const Id> raters, Span<const Id> ratees, Span<const double> strengths,
                   Span<const double> times, bool both_ways, Matrix<double> tallies,
                   Matrix<double> arcs, Span<Index> starts, Span<Index> ends, Span<Id> neighbors,
                   Span<Id> slot_arcs, Matrix<Index> table, Span<Index> used,
                   Span<const double> fading, Matrix<const Id> motifs, Span<const Id> sources,
                   Span<const Id> targets, Span<const double> at, Span<const Index> visible,
                   Matrix<double> features, Index start, Index stop) {
  const History history{tallies, arcs, starts, ends, neighbors, slot_arcs, table, used, fading};
  for (Index query = start; query < stop; ++query) {
    while (used[kEvents] < visible[query]) {
      const Index event = used[kEvents]++;
      history.apply(raters[event], ratees[event], strengths[event], times[event]);
      if (both_ways) history.apply(ratees[event], raters[event], strengths[event], times[event]);
    }
    history.describe(sources[query], targets[query], at[query], motifs, features[query]);
  }
}

}  // namespace fastrust::history
