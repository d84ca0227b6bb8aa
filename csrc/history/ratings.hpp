// The replay's tallies of trust and distrust, and the features that they give a pair.
//
// Applying an event costs O(1), amortised. A question costs its smaller degree, as each of that
// end's neighbours is looked up among the links. A full row moves to the top of the arena and
// doubles its room.
//
// Preconditions: with L the most links there can be, the arena has 8 L slots and `arcs` 2 L rows.
// The layouts below match trust/history.py.
#pragma once

#include <algorithm>
#include <cmath>

#include "history/replay.hpp"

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
enum State { kAbsent, kTrusts, kDistrusts, kUnsigned };

struct Ratings {
  using Fields = std::tuple<Matrix<double>, Matrix<double>, Span<Index>, Span<Index>, Span<Id>,
                            Span<Id>, Span<Index>, Span<const double>, Matrix<const Id>, double>;
  Matrix<double> tallies, arcs;  // two rows a node, given then received; a row an arc
  Span<Index> starts, ends;
  Span<Id> neighbors, slot_arcs;
  Span<Index> n_slots;
  Span<const double> fading;  // rates, per unit of time
  Matrix<const Id> motifs;
  double threshold;

  void prefetch(Id node) const {
    for (int at = 0; at < 2 * kTallies; at += 8) __builtin_prefetch(tallies[2 * Index{node}] + at);
  }

  int code(Index arc) const { return int(arcs[arc][kState]) | int(arcs[arc ^ 1][kState]) << 2; }

  void append(Id node, Id neighbor, Index arc) const {
    const Index degree = ends[node] - starts[node];
    if (!(degree & (degree - 1))) {
      std::copy_n(neighbors.data + starts[node], degree, neighbors.data + n_slots[0]);
      std::copy_n(slot_arcs.data + starts[node], degree, slot_arcs.data + n_slots[0]);
      starts[node] = n_slots[0], ends[node] = n_slots[0] + degree;
      n_slots[0] += std::max<Index>(2 * degree, 1);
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

  void apply(const Log& log, Index event, Index arc, bool is_new) const {
    const Id u = log.sources[event], v = log.targets[event];
    if (is_new) append(u, v, arc), append(v, u, arc ^ 1);
    const double strength = std::isnan(log.weights[event]) ? 0 : log.weights[event] - threshold;
    rate(u, v, arcs[arc], strength, log.time(event));
    if (log.both_ways) rate(v, u, arcs[arc ^ 1], strength, log.time(event));
  }

  // A strength is a rating's distance above the threshold: 0 has no sign.
  void rate(Id u, Id v, double* arc, double strength, double time) const {
    const bool trusts = strength > 0, distrusts = strength < 0;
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
  void describe(const Links& links, Id u, Id v, double time, double* out) const {
    for (Index row : {2 * Index{u}, 2 * Index{u} + 1, 2 * Index{v}, 2 * Index{v} + 1}) {
      std::copy_n(tallies[row], kFaded, out);
      for (int at : {kFirstTime, kLastTime}) out[at] = out[kCount] ? time - out[at] : INFINITY;
      fade(tallies[row], time, out + kFaded);
      out += kTallies;
    }
    const Index own = links.find_arc(u, v);
    for (int reverse = 0; reverse < 2; ++reverse, out += kArcFields) {
      if (own >= 0) std::copy_n(arcs[own ^ reverse], kArcFields, out);
      out[kArcTime] = out[kState] ? time - out[kArcTime] : INFINITY;
    }
    const bool from_u = ends[u] - starts[u] <= ends[v] - starts[v];
    const Id near = from_u ? u : v, far = from_u ? v : u;
    for (Index slot = starts[near]; slot < ends[near]; ++slot) {
      const Index other = links.find_arc(far, neighbors[slot]);
      if (other < 0) continue;
      const int mine = code(slot_arcs[slot]), theirs = code(other);
      const Id* motif = motifs[from_u ? mine << 4 | theirs : theirs << 4 | mine];
      for (Index column = 0; column < motifs.cols; ++column) out[column] += motif[column];
    }
  }
};

inline void replay_ratings(Log log, Links links, Ratings ratings, Questions asked,
                           Matrix<double> features, Index start, Index stop) {
  for (Index at = start; at < stop; ++at) {
    advance(log, links, ratings, asked.visible[at]);
    ratings.describe(links, asked.sources[at], asked.targets[at], asked.times[at], features[at]);
  }
}

}  // namespace fastrust::history
