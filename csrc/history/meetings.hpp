// What the contacts so far say about a pair's next meeting, and which targets are worth asking
// about.
//
// Walks follow each node's kWalked latest partners. A step has four weights: 1, 1 / (1 + the
// partner's place), 1 / (1 + ticks since they met / the second half-life), and 1 / sqrt(degree) of
// a middle node. The walks of one and two steps from a source are summed by where they end, and
// last until the source or the history changes; each target then takes the last step backwards.
//
// Preconditions: `reach` has a row of zeros for each node, and is left so.
#pragma once

#include <vector>

#include "history/contacts.hpp"

namespace fastrust::history {

constexpr int kWalked = 20, kShown = 8;
constexpr float kNever = 1e30f;

class Walks {
 public:
  Walks(const Contacts& contacts, Matrix<float> reach) : contacts_(contacts), reach_(reach) {}
  ~Walks() { clear(); }

  Rates& one(Id node) const { return rates_at(reach_[node]); }
  Rates& two(Id node) const { return rates_at(reach_[node] + kRates); }
  Span<const Id> reached() const { return {touched_, n_touched_}; }

  Rates step(Id node, int place, float middle) const {
    const float ticks = contacts_.clock[0] - contacts_.latest[node][kPartners + place];
    return Rates{1, 1, 1, middle} /
           Rates{1, 1.f + place, 1 + ticks * contacts_.fading[1] * float(M_LOG2E), 1};
  }

  float middle_weight(Id node) const {
    return 1 / std::sqrt(float(contacts_.node_counts[node][kDegree]));
  }

  void clear() {
    for (Id node : reached()) one(node) = two(node) = Rates{};
    n_touched_ = 0, source_ = -1;
  }

  void start_from(Id source) {
    if (source == source_) return;
    clear();
    source_ = source;
    const auto near = contacts_.partners(source, kWalked);
    for (Id node : near) contacts_.prefetch(node);
    for (int i = 0; i < near.size; ++i) {
      one(near[i]) = step(source, i, middle_weight(near[i]));
      touched_[n_touched_++] = near[i];
      for (Id node : contacts_.partners(near[i], kWalked)) __builtin_prefetch(reach_[node]);
    }
    for (Id middle : near) {
      const Rates first = one(middle);
      const auto far = contacts_.partners(middle, kWalked);
      for (int j = 0; j < far.size; ++j) {
        touched_[n_touched_] = far[j], n_touched_ += one(far[j])[0] + two(far[j])[0] == 0;
        two(far[j]) += first * step(middle, j, 1);
      }
    }
    two(source) = Rates{};
  }

 private:
  const Contacts& contacts_;
  Matrix<float> reach_;
  Id source_ = -1, touched_[kWalked * (kWalked + 1) + 1];
  Index n_touched_ = 0;
};

// Writes one question's features down a column.
struct Describer {
  const Log& log;
  const Contacts& contacts;
  double time;
  float* out;
  Index stride;

  void put(float value) { *out = value, out += stride; }
  void put(Rates values) {
    for (int at = 0; at < kRates; ++at) put(values[at]);
  }
  float since(Id event) const { return event ? float(time - log.time(event - 1)) : kNever; }
  float ticks(bool happened, Id clock) const {
    return happened ? float(contacts.clock[0] - clock) : kNever;
  }

  void node(Id node) {
    const Id* counts = contacts.node_counts[node];
    float* rates = contacts.node_rates[node];
    const float sent = since(counts[kNodeLatest]), received = since(counts[kNodeLatest + 1]);
    const float idle = std::min(sent, received), usual = std::exp(rates[kLogPause]);
    put(Rates{float(counts[kNodeEvents]), float(counts[kNodeEvents + 1]), sent, received});
    for (int at : {kNodeClock, kNodeFirstClock, kNewPartnerClock})
      put(ticks(counts[kDegree], counts[at]));
    put(Rates{float(counts[kDegree]), float(counts[kRun]), rates[kNewShare], rates[kRunShare]});
    put(counts[kNodePauses] ? Rates{idle, rates[kNodePause], usual, idle / usual}
                            : Rates{idle, kNever, kNever, kNever});
    const Rates left = contacts.kept(contacts.clock[0] - counts[kNodeClock]);
    for (int at = kNodeFaded; at < kNewShare; at += kRates) put(rates_at(rates + at) * left);
  }

  void strangers() {
    put(Rates{0, 0, kNever, kNever});
    for (int at = 0; at < 6; ++at) put(kNever);
    for (int at = 0; at < 11; ++at) put(0);
    for (int end = 0; end < 2; ++end) put(Rates{kPartners, kNever, kNever, 0}), put(0);
  }

  void pair(Id u, Id v, Index arc) {
    const int way = arc & 1, own = log.both_ways ? 0 : way;
    const Id* counts = contacts.link_counts[arc / 2];
    float* rates = contacts.link_rates[arc / 2];
    const Id last = std::max(counts[kArcLatest], counts[kArcLatest + 1]);
    const float n_events = counts[kArcEvents] + counts[kArcEvents + 1], idle = since(last);
    const float lasted = float(log.time(last - 1) - log.time(counts[kLinkFirst] - 1));
    put(Rates{float(counts[kArcEvents + own]), float(counts[kArcEvents + 1 - own]),
              since(counts[kArcLatest + own]), since(counts[kArcLatest + 1 - own])});
    put(idle), put(ticks(true, counts[kLinkClock])), put(ticks(true, counts[kLinkFirstClock]));
    put(lasted > 0 ? rates[kLinkPause] : kNever), put(lasted > 0 ? lasted / n_events : kNever);
    put(lasted > 0 ? idle * n_events / lasted : kNever);

    put(rates_at(rates + kLinkFaded) * contacts.kept(contacts.clock[0] - counts[kLinkClock]));
    const Index left = contacts.node_counts[u][kLatestArc] - 1;
    put(contacts.link_counts[left / 2][kSuccessor + left % 2] == v + 1);
    put(n_events / contacts.n_events(u));
    put(std::isnan(log.weights[last - 1]) ? 0 : float(log.weights[last - 1])), put(rates[kTotal]);
    const Id others[] = {contacts.n_events(u) - counts[kTailEvents + way],
                         contacts.n_events(v) - counts[kTailEvents + 1 - way]};
    const Rates kept = contacts.shares_kept(others[0], others[1]);
    put(rates[kTailShares + 2 * way] * kept[0]), put(rates[kTailShares + 2 * way + 1] * kept[1]);
    put(rates[kTailShares + 2 * (1 - way) + 1] * kept[3]);
    for (int end = 0; end < 2; ++end) {
      const Id node = end ? v : u,
               lag = contacts.node_counts[node][kNodeClock] - counts[kLinkClock];
      float* faded = contacts.node_rates[node] + kNodeFaded;
      const Rates shares = rates_at(rates + kLinkFaded) * contacts.kept(lag) /
                           (rates_at(faded) + rates_at(faded + kRates));
      put(Rates{float(contacts.place(node, u ^ v ^ node)), float(lag), float(others[end]),
                shares[2]});
      put(shares[3]);
    }
  }
};

inline void replay_contacts(Log log, Links links, Contacts contacts, Questions asked,
                            Matrix<float> features, Matrix<Id> context, Matrix<float> reach,
                            Index start, Index stop) {
  Walks walks(contacts, reach);
  for (Index at = start; at < stop; ++at) {
    if (advance(log, links, contacts, asked.visible[at])) walks.clear();
    if (at + 4 < stop && asked.targets[at + 4] >= 0) {
      contacts.prefetch(asked.targets[at + 4]);
      links.prefetch(asked.sources[at + 4], asked.targets[at + 4]);
    }
    const Id u = asked.sources[at];
    Id v = asked.targets[at];
    if (v < 0) v = ~v < contacts.partners(u).size ? contacts.latest[u][~v] : u;
    const Index arc = links.find_arc(u, v);
    Describer describer{log, contacts, asked.times[at], features.data + at, features.cols};
    describer.node(u), describer.node(v);
    arc < 0 ? describer.strangers() : describer.pair(u, v, arc);

    Rates two_steps{}, three_steps{};
    const auto near = contacts.partners(v, u == v ? 0 : kWalked);
    if (near.size) walks.start_from(u);
    for (int j = 0; j < near.size; ++j) {
      const Rates one = walks.one(near[j]), two = walks.two(near[j]);
      if (one[0] + two[0] == 0) continue;
      const Rates last = walks.step(v, j, walks.middle_weight(near[j]));
      two_steps += one * last, three_steps += two * last;
    }
    describer.put(two_steps), describer.put(three_steps);

    const Id* counts = contacts.link_counts[std::max<Index>(arc, 0) / 2];
    context[at][0] = v;
    context[at][1] = arc < 0 ? -1 : std::max(counts[kArcLatest], counts[kArcLatest + 1]) - 1;
    for (int end = 0; end < 2; ++end) {
      const auto shown = contacts.partners(end ? v : u, kShown);
      for (int j = 0; j < kShown; ++j)
        context[at][2 + end * kShown + j] = j < shown.size ? shown[j] : -1;
    }
  }
}

// A source's partners may take half of its row of `candidates`, and the ends of its walks of two
// and of three steps a quarter each. `busiest` fills the rest. `is_listed` is zero, and is left so.
inline void list_contacts(Log log, Links links, Contacts contacts, Questions asked,
                          Span<const Id> busiest, bool is_two_sided, bool new_only,
                          Matrix<Id> candidates, Matrix<float> reach, Span<std::uint8_t> is_listed,
                          Index start, Index stop) {
  Walks walks(contacts, reach);
  const Index quarter = candidates.cols / 4;
  std::vector<std::pair<float, Id>> ranked;
  const auto keep_best = [&](Index count) {
    const auto last = ranked.begin() + std::min<Index>(count, ranked.size());
    std::nth_element(ranked.begin(), last, ranked.end());
    std::sort(ranked.begin(), last);
    ranked.erase(last, ranked.end());
  };
  for (Index at = start; at < stop; ++at) {
    advance(log, links, contacts, asked.visible[at]);
    const Id u = asked.sources[at];
    Id* row = candidates[at];
    Index size = 0;
    const auto is_open = [&](Id v) {
      return v != u && !is_listed[v] && (!new_only || links.find_arc(u, v) < 0);
    };
    const auto offer = [&](Id v) {
      if (size < candidates.cols && is_open(v)) row[size++] = v, is_listed[v] = 1;
    };
    if (!new_only) {
      for (Id v : contacts.partners(u)) offer(v);
      for (Index arc = contacts.node_counts[u][kNewestArc]; arc-- && size < 2 * quarter;) {
        offer(contacts.link_counts[arc / 2][kEnds] ^ u);
        arc = contacts.link_counts[arc / 2][kOlderArc + arc % 2];
      }
    }

    walks.start_from(u);
    ranked.clear();
    for (Id node : walks.reached())
      if (const Rates two = walks.two(node); two[0]) ranked.emplace_back(-two[1] - two[3], node);
    keep_best(quarter);
    if (!is_two_sided)
      for (auto [weight, node] : ranked) offer(node);
    walks.clear();

    const std::vector middles(ranked.begin(),
                              ranked.begin() + std::min<Index>(kPartners, ranked.size()));
    ranked.clear();
    for (auto [weight, middle] : middles) {
      const auto far = contacts.partners(middle, kWalked);
      for (int j = 0; j < far.size; ++j) {
        if (reach[far[j]][0] == 0) ranked.emplace_back(0, far[j]);
        reach[far[j]][0] += weight * walks.middle_weight(middle) / (4 + j);
      }
    }
    for (auto& [weight, node] : ranked) {
      weight = is_open(node) ? reach[node][0] : 0;
      reach[node][0] = 0;
    }
    keep_best(quarter);
    for (auto [weight, node] : ranked) offer(node);

    for (Index next = 0; next < busiest.size && size < candidates.cols; ++next)
      offer(busiest[next]);
    for (Id node : Span<Id>{row, size}) is_listed[node] = 0;
  }
}

}  // namespace fastrust::history
