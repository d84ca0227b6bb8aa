// The replay's tallies of who met whom: counts, latest events, faded rates and latest partners.
//
// Rates fade by a clock that counts events, so no unit of time matters. Events of one time share a
// reading: the number of strictly earlier ones. Applying an event costs O(1).
//
// Preconditions: there is a row for each node, link or arc; an event is stored as its place plus 1,
// and so are a node and an arc, so that 0 is none. The layouts below match links/history.py.
#pragma once

#include <cmath>

#include "history/replay.hpp"
#include "simd.hpp"

namespace fastrust::history {

constexpr int kPartners = 32, kRates = 4;
using Rates = float __attribute__((vector_size(4 * kRates), aligned(4), may_alias));

// Of a node; the first two of each are for what it sent and received.
enum NodeCount {
  kNodeEvents,
  kNodeLatest = kNodeEvents + 2,
  kNodeClock = kNodeLatest + 2,
  kNodeFirstClock,
  kNewPartnerClock,
  kDegree,
  kRun,
  kNodePauses,
  kLatestArc,
  kNewestArc
};
enum NodeRate {
  kNodeFaded,
  kNewFaded = kNodeFaded + 2 * kRates,
  kNewShare = kNewFaded + kRates,
  kRunShare,
  kNodePause,
  kLogPause
};
// Of a link; where there are two, they are for its two arcs, or their tails.
enum LinkCount {
  kArcEvents,
  kArcLatest = kArcEvents + 2,
  kTailEvents = kArcLatest + 2,
  kSuccessor = kTailEvents + 2,
  kOlderArc = kSuccessor + 2,
  kEnds = kOlderArc + 2,  // the two nodes' exclusive or
  kLinkClock,
  kLinkFirstClock,
  kLinkFirst
};
enum LinkRate {
  kLinkFaded,
  kTailShares = kLinkFaded + kRates,
  kLinkPause = kTailShares + 4,
  kTotal
};

inline Rates& rates_at(float* at) { return *reinterpret_cast<Rates*>(at); }

// e^-x, and never below e^-40, so that no product of it is subnormal.
inline Rates decay(Rates x) {
  simd::Vec<float> wide{};
  std::memcpy(&wide, &x, sizeof x);
  wide = simd::exp<float>(-simd::min(wide, simd::broadcast(40.f)));
  std::memcpy(&x, &wide, sizeof x);
  return x;
}

struct Contacts {
  using Fields = std::tuple<Matrix<Id>, Matrix<float>, Matrix<Id>, Matrix<float>, Matrix<Id>,
                            Span<Index>, Span<const float>>;
  Matrix<Id> node_counts;
  Matrix<float> node_rates;
  Matrix<Id> link_counts;
  Matrix<float> link_rates;
  Matrix<Id>
      latest;  // a node's latest partners, latest first, and then the clock when each was met
  Span<Index> clock;
  Span<const float> fading;  // four rates per tick of the clock, and two per event of a node

  Rates kept(Index ticks) const { return decay(*(const Rates*)fading.data * float(ticks)); }

  // What is left of the tail shares of a link, whose two ends have since had so many events.
  Rates shares_kept(float first, float second) const {
    const float quick = fading[kRates], slow = fading[kRates + 1];
    return decay(Rates{quick * first, slow * first, quick * second, slow * second});
  }

  Id n_events(Id node) const {
    return node_counts[node][kNodeEvents] + node_counts[node][kNodeEvents + 1];
  }

  Span<const Id> partners(Id node, int most = kPartners) const {
    return {latest[node], std::min<Index>(node_counts[node][kDegree], most)};
  }

  // The partner's place among the node's latest, or kPartners.
  int place(Id node, Id partner) const {
    std::uint64_t hits = std::uint64_t{1} << partners(node).size;
    for (int at = 0; at < kPartners; at += simd::kLanes<Id>)
      hits |= std::uint64_t{simd::lane_bits(simd::load(latest[node] + at) == partner)} << at;
    const int first = __builtin_ctzll(hits);
    return first < partners(node).size ? first : kPartners;
  }

  void prefetch(Id node) const {
    __builtin_prefetch(node_counts[node]), __builtin_prefetch(node_rates[node]);
    for (int at = 0; at < 2 * kPartners; at += 16) __builtin_prefetch(latest[node] + at);
  }

  void apply(const Log& log, Index event, Index arc, bool is_new) const {
    if (!event || log.times[event] > log.times[event - 1]) clock[0] = event;
    const Id u = log.sources[event], v = log.targets[event], now = Id(clock[0]);
    const int way = arc & 1;
    Id* counts = link_counts[arc / 2];
    float* rates = link_rates[arc / 2];
    if (is_new) {
      counts[kEnds] = u ^ v, counts[kLinkFirstClock] = now, counts[kLinkFirst] = Id(event + 1);
    } else if (now > counts[kLinkClock]) {
      const Id before = std::max(counts[kArcLatest], counts[kArcLatest + 1]);
      rates[kLinkPause] = float(log.time(event) - log.time(before - 1));
    }
    rates_at(rates + kLinkFaded) =
        rates_at(rates + kLinkFaded) * kept(now - counts[kLinkClock]) + 1;
    if (!std::isnan(log.weights[event])) rates[kTotal] += float(log.weights[event]);
    const int side = log.both_ways ? 0 : way;
    ++counts[kArcEvents + side], counts[kArcLatest + side] = Id(event + 1);
    counts[kLinkClock] = now;

    meet(log, event, u, v, arc, 0, is_new), meet(log, event, v, u, arc ^ 1, !log.both_ways, is_new);
    const Id by_low = n_events(std::min(u, v)), by_high = n_events(std::max(u, v));
    const Rates left = shares_kept(by_low - counts[kTailEvents], by_high - counts[kTailEvents + 1]);
    rates_at(rates + kTailShares) = rates_at(rates + kTailShares) * left + 1;
    counts[kTailEvents] = by_low, counts[kTailEvents + 1] = by_high;
  }

  // One end's part in an event. `side` is 0 if it sent it, as both ends do without direction.
  void meet(const Log& log, Index event, Id node, Id partner, Index arc, int side,
            bool is_new) const {
    Id *counts = node_counts[node], now = Id(clock[0]);
    float* rates = node_rates[node];
    const int from = is_new ? kPartners : place(node, partner);
    if (!counts[kDegree]) {
      counts[kNodeFirstClock] = now;
    } else if (from) {
      const Index left = counts[kLatestArc] - 1;
      link_counts[left / 2][kSuccessor + left % 2] = partner + 1;
    }
    const Id before = std::max(counts[kNodeLatest], counts[kNodeLatest + 1]);
    if (const float pause = before ? float(log.time(event) - log.time(before - 1)) : 0; pause > 0) {
      rates[kNodePause] = pause;
      rates[kLogPause] +=
          (std::log(pause) - rates[kLogPause]) / std::min(++counts[kNodePauses], 10);
    }
    const Rates left = kept(now - counts[kNodeClock]);
    for (int at = kNodeFaded; at < kNewShare; at += kRates) rates_at(rates + at) *= left;
    rates_at(rates + kNodeFaded + side * kRates) += 1;
    ++counts[kNodeEvents + side], counts[kNodeLatest + side] = Id(event + 1);
    const float step = 1.f / std::min(n_events(node), 10);
    rates[kNewShare] += (is_new - rates[kNewShare]) * step;
    rates[kRunShare] += (!from - rates[kRunShare]) * step;
    counts[kRun] = from ? 1 : counts[kRun] + 1;
    counts[kNodeClock] = now, counts[kLatestArc] = Id(arc + 1);
    if (is_new) {
      rates_at(rates + kNewFaded) += 1;
      link_counts[arc / 2][kOlderArc + arc % 2] = counts[kNewestArc];
      ++counts[kDegree], counts[kNewPartnerClock] = now, counts[kNewestArc] = Id(arc + 1);
    }
    for (Id* list : {latest[node], latest[node] + kPartners})
      std::memmove(list + 1, list, sizeof(Id) * std::min(from, kPartners - 1));
    latest[node][0] = partner, latest[node][kPartners] = now;
  }
};

}  // namespace fastrust::history
