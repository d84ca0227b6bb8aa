// Each query's candidates and their features, in one pass over its history.
//
// Four sources add to a vector of sums for each item: the neighbours of the history's items, the
// items of the most alike users, transitions, and friends or attributes. Each is scaled to a
// maximum of 1, and the best totals become candidates. Their features come from a second look at
// the same rows, in which a vector gather of each item's state skips all but the candidates.
//
// Preconditions: the work arrays are zero but for `pool` and `keys`, and are left so; `states` and
// `pool` have three spare entries; `damping` is positive; vectors have a multiple of 16 columns;
// `features` is zero, with kFeatures rows a query; `candidates` is -1, and has room for `n_new` +
// `n_own`. The order of the features is that of recommend/features.py.
#pragma once

#include <cmath>
#include <vector>

#include "recommend/neighbors.hpp"

namespace fastrust::recommend {

constexpr Index kLongestHistory = 500, kAlikeUsers = 200, kSeeds = 30, kMostTerms = 20;
constexpr Index kMostFriends = 200, kPopularPlaces = 10, kProjections = 9;

enum Click { kValue, kCount };
enum Statistic {
  kDegree,
  kInverseRoot,
  kInverseNorm,
  kFirstCopied,
  kStatistics = kFirstCopied + 4
};
enum Source { kByNeighbors, kByUsers, kByOrder, kBySideData, kSources };
enum State : std::uint8_t { kMet = 1, kOwn = 2, kBanned = 4, kCandidate = 8 };
// clang-format off
enum Feature {
  kRetrieval, kWalk, kFromShare, kToShare, kCosine, kCosineSquared, kLinked, kBestCosine,
  kBestConfidence, kLikedWalk, kSecondWalk, kAlike, kMostAlike, kEase,
  kRecentWalk, kLastCosine, kAfterRecent, kBeforeRecent, kAfterLast, kBeforeLast, kNearAny,
  kSecondNear, kFriends, kCloseFriends, kTerms, kRecentTerms, kLastTerms, kBestTerm,
  kOwnCount, kOwnRecency, kOwnLiking, kProjected, kItemDegree = kProjected + kProjections,
  kItemCopied, kLength = kItemCopied + 4, kMeanValue, kMeanDegree, kFriendCount, kFeatures
};
// clang-format on

struct Catalogue {
  using Fields = std::tuple<Table, Table, Table, Table, Table, Span<const float>, Span<const float>,
                            Matrix<const float>, Matrix<const float>, Matrix<const float>,
                            Matrix<const float>, bool, float>;
  Table neighbors, users_of, items_of, terms_of, items_with;
  Span<const float> user_weights, damping;
  Matrix<const float> statistics, vectors, filters, ease;
  bool is_ordered;
  float high;  // a lower rating counts half in EASE
};

struct Queries {
  using Fields = std::tuple<Span<const Id>, Table, Table, Table>;
  Span<const Id> rows;
  Table clicks, friends;
  Table banned;  // by a query's position
};

struct Choice {
  using Fields = std::tuple<Span<const std::uint8_t>, Span<const Id>, Span<const Id>, Index, Index>;
  Span<const std::uint8_t> is_allowed;  // empty allows all
  Span<const Id> hot, popular;          // fill the list, in this order
  Index n_new, n_own;

  bool allows(Id item) const { return !is_allowed.size || is_allowed[item]; }
};

struct Work {
  using Fields = std::tuple<Matrix<float>, Span<Id>, Span<Key>, Span<std::uint8_t>, Span<Id>,
                            Span<float>, Matrix<float>>;
  Matrix<float> sums;
  Span<Id> pool;
  Span<Key> keys;
  Span<std::uint8_t> states;
  Span<Id> slots;
  Span<float> overlaps;
  Matrix<float> profile;
};

using Quad = float __attribute__((vector_size(16)));

inline Quad load_quad(const float* from) {
  Quad value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

class Describer {
 public:
  Describer(const Catalogue& catalogue, const Choice& choice, const Work& work)
      : data_(catalogue),
        choice_(choice),
        work_(work),
        ease_(catalogue.ease.cols),
        projections_(kProjections * catalogue.vectors.cols) {}

  void describe(Row clicks, Span<const Id> friends, Span<const Id> banned, Id* candidates,
                Matrix<float> features) {
    friends_ = {friends.data, std::min(friends.size, kMostFriends)};
    candidates_ = {candidates, 0}, out_ = features;
    read_history(clicks);
    for (Id item : banned) work_.states[item] |= kBanned;
    find_alike_users();
    profile_terms();
    spread();
    choose();
    add_link_features();
    add_user_features();
    add_projections();
    add_plain_features();
    for (Span<const Id> touched : {clicks.columns, banned, Span<const Id>{work_.pool.data, n_met_},
                                   Span<const Id>{candidates, candidates_.size}})
      for (Id item : touched) work_.states[item] = 0, std::fill_n(work_.sums[item], kSources, 0.f);
    for (Id term : terms_) std::fill_n(work_.profile[term], work_.profile.cols, 0.f);
  }

 private:
  struct Past {
    Id item;
    float value, count, recency, weight, liking, worth;
  };
  enum Profile { kMean, kWeighted, kLast, kUses };

  // Distinct items, newest first.
  void read_history(Row clicks) {
    history_.clear();
    for (Index at = clicks.columns.size; at--;) {
      const Id item = clicks.columns[at];
      if (!work_.states[item] && Index(history_.size()) < kLongestHistory) {
        const float recency =
            history_.empty() ? 1 : std::max(history_.back().recency * 0.7f, 1e-8f);
        history_.push_back({item, clicks.values[at][kValue], 0, recency,
                            data_.is_ordered ? recency + 0.1f : 1, 0,
                            clicks.values[at][kValue] >= data_.high ? 1 : 0.5f});
        work_.slots[item] = static_cast<Id>(history_.size());
      }
      work_.states[item] = kOwn;
      if (work_.slots[item]) history_[work_.slots[item] - 1].count += clicks.values[at][kCount];
    }
    length_ = std::max<float>(history_.size(), 1), mean_value_ = 0;
    for (Past& past : history_) {
      work_.slots[past.item] = 0;
      mean_value_ += (past.value += std::log(past.count)) / length_;
    }
    float variance = 0;
    for (const Past& past : history_)
      variance += (past.value - mean_value_) * (past.value - mean_value_) / length_;
    for (Past& past : history_)
      past.liking = std::exp(0.7f * (past.value - mean_value_) / (std::sqrt(variance) + 1e-2f));
  }

  void find_alike_users() {
    Id* const met = work_.pool.data;
    float* const overlaps = work_.overlaps.data;
    Index n_met = 0;
    const auto item_at = [&](Index age) { return history_[age].item; };
    rows_.assign(data_.users_of, history_.size(), item_at);
    links_.assign(data_.neighbors, history_.size(), item_at);
    for (const Past& past : history_) {
      const float weight = data_.damping[past.item];
#pragma GCC unroll 4
      for (Id user : rows_.next(&past - history_.data()).columns) {
        met[n_met] = user, n_met += overlaps[user] == 0;
        overlaps[user] += weight;
      }
    }
    const float scale = 1 / std::sqrt(length_);
    for (Index at = 0; at < n_met; ++at) {
      work_.keys[at] = make_key(overlaps[met[at]] * data_.user_weights[met[at]] * scale, met[at]);
      overlaps[met[at]] = 0;
    }
    alike_.assign(work_.keys.data,
                  work_.keys.data + keep_best(work_.keys.data, n_met, kAlikeUsers));
  }

  void profile_terms() {
    terms_.clear();
    for (const Past& past : history_) {
      const Row terms = data_.terms_of[past.item];
      for (Index at = 0; at < terms.columns.size; ++at) {
        float *sums = work_.profile[terms.columns[at]], value = terms.values[at][0];
        if (!sums[kUses]++) terms_.push_back(terms.columns[at]);
        sums[kMean] += value / length_, sums[kWeighted] += value * past.weight;
        sums[kLast] += value * (&past == history_.data());
      }
    }
  }

  // Calls add(the item's sums, its place in the row), and lists the items that are new to the pool.
  template <class Add>
  void scatter(Span<const Id> row, Add add) {
    Id* const __restrict pool = work_.pool.data;
    std::uint8_t* const __restrict states = work_.states.data;
    float* const __restrict sums = work_.sums.data;
    Index n_met = n_met_;
#pragma GCC unroll 4
    for (Index at = 0; at < row.size; ++at) {
      const Id item = row[at];
      const std::uint8_t state = states[item];
      pool[n_met] = item, n_met += !state, states[item] = state | kMet;
      add(sums + Index{item} * kSources, at);
    }
    n_met_ = n_met;
  }

  void spread() {
    n_met_ = 0;
    rows_.assign(data_.items_of, alike_.size(), [&](Index at) { return id_of(alike_[at]); });
    for (const Past& past : history_) {
      const Row row = links_.next(&past - history_.data());
      const float *links = row.values.data, root = data_.statistics[past.item][kInverseRoot];
      const float weight = past.weight * root, recency = past.recency * root;
      if (data_.is_ordered)
        scatter(row.columns, [=](float* sums, Index at) {
          const float* link = links + at * kLinkFields;
          sums[kByNeighbors] += weight * link[kWeight];
          sums[kByOrder] += recency * (link[kAfter] + 0.5f * link[kBefore]);
        });
      else
        scatter(row.columns,
                [=](float* sums, Index at) { sums[kByNeighbors] += weight * links[2 * at]; });
    }
    for (Index at = 0, n_alike = alike_.size(); at < n_alike; ++at) {
      const Key user = alike_[at];
      const float weight = score_of(user) * score_of(user);
      scatter(rows_.next(at).columns, [=](float* sums, Index) { sums[kByUsers] += weight; });
    }
    for (Id user : friends_) {
      const float share = 1.f / friends_.size;
      scatter(data_.items_of[user].columns,
              [=](float* sums, Index) { sums[kBySideData] += share; });
    }
    Index n_terms = 0;
    for (Id term : terms_)
      work_.keys[n_terms++] =
          make_key(work_.profile[term][kMean] * work_.profile[term][kWeighted], term);
    for (Key term : Span<Key>{work_.keys.data, keep_best(work_.keys.data, n_terms, kMostTerms)}) {
      const Row row = data_.items_with[id_of(term)];
      const float weight = std::sqrt(score_of(term) / length_);
      scatter(row.columns,
              [=](float* sums, Index at) { sums[kBySideData] += weight * row.values.data[at]; });
    }
    spread_ease();
  }

  void spread_ease() {
    const Index size = ease_.size();
    float* const __restrict scores = ease_.data();
    std::fill_n(scores, size, 0.f);
    for (const Past& past : history_) {
      if (past.item >= size) continue;
      const float* const __restrict row = data_.ease[past.item];
      const float worth = past.worth;
      for (Index item = 0; item < size; ++item) scores[item] += worth * row[item];
    }
    for (Id item = 0; item < size; ++item)
      if (scores[item] > 0 && !work_.states[item])
        work_.states[item] = kMet, work_.pool[n_met_++] = item;
  }

  float ease_of(Id item) const { return item < Index(ease_.size()) ? ease_[item] : 0; }

  Quad damped(Id item) const {
    const float damping = data_.damping[item];
    return load_quad(work_.sums.data + Index{item} * kSources) * Quad{damping, damping, damping, 1};
  }

  void choose() {
    Quad largest = Quad{} + 1e-20f;
    float largest_ease = 1e-20f;
    Index count = 0;
    Id* const pool = work_.pool.data;
    for (Index at = 0; at < n_met_; ++at) {
      if (!choice_.allows(pool[at])) continue;
      largest = simd::max(largest, damped(pool[at]));
      largest_ease = std::max(largest_ease, ease_of(pool[at]));
    }
    const Quad scales = Quad{1, 1, 1, friends_.size ? 0.7f : 0.3f} / largest;
    const auto total = [&, ease_scale = 2 / largest_ease](Id item) {
      const Quad parts = damped(item) * scales;
      return (parts[0] + parts[1]) + (parts[2] + parts[3]) +
             std::max(ease_of(item), 0.f) * ease_scale;
    };
    Key* const keys = work_.keys.data;
    for (Index at = 0; at < n_met_; ++at)
      keys[count] = make_key(total(pool[at]), pool[at]), count += choice_.allows(pool[at]);
    admit_best(count, std::max<Index>(choice_.n_new - kPopularPlaces, 0));
    n_seeds_ = std::min(candidates_.size, kSeeds);
    for (Span<const Id> fill : {choice_.hot, choice_.popular})
      for (Index at = 0; at < fill.size && candidates_.size < choice_.n_new; ++at)
        if (work_.states[fill[at]] <= kMet && choice_.allows(fill[at])) admit(fill[at]);

    count = 0;
    for (Index age = 0; age < Index(history_.size()) && choice_.n_own; ++age) {
      const Past& past = history_[age];
      keys[count] = make_key(past.count * (data_.is_ordered ? 1 + 20.f / (age + 5) : 1), past.item);
      count += choice_.allows(past.item) && !(work_.states[past.item] & kBanned);
    }
    admit_best(count, choice_.n_own);
    for (Index slot = 0; slot < candidates_.size; ++slot) {
      out_[kRetrieval][slot] = total(candidates_[slot]);
      out_[kEase][slot] = ease_of(candidates_[slot]);
    }
  }

  void admit_best(Index count, Index k) {
    const Span<Key> best{work_.keys.data, keep_best(work_.keys.data, count, k)};
    std::sort(best.begin(), best.end(), std::greater<>());
    for (Key key : best) admit(id_of(key));
  }

  void admit(Id item) {
    work_.states[item] |= kCandidate, work_.slots[item] = static_cast<Id>(candidates_.size);
    candidates_[candidates_.size++] = item;
  }

  // Calls visit(a candidate's slot, its place in the row). Listing them first spares the branches.
  template <class Visit>
  void for_candidates(Span<const Id> row, Visit visit) {
    constexpr int kLanes = simd::kLanes<Id>;
    if (Index(hits_.size()) < row.size + kLanes) hits_.resize(row.size + kLanes);
    Id* const hits = hits_.data();
    const Id* const slots = work_.slots.data;
    Index n_hits = 0;
    for (Id first = 0; first < row.size; first += kLanes) {
      const int n_lanes = static_cast<int>(std::min<Index>(kLanes, row.size - first));
      const auto states =
          simd::gather(work_.states.data, simd::load_first(row.data + first, n_lanes));
      const unsigned bits = simd::lane_bits(states >= int{kCandidate}) & ((1u << n_lanes) - 1);
      n_hits += simd::store_where(hits + n_hits, simd::lane_numbers() + first, bits);
    }
    for (Id at : Span<Id>{hits, n_hits}) visit(slots[row[at]], at);
  }

  // A candidate's sums over rows. What depends on the candidate alone is applied afterwards.
  struct Totals {
    Quad walks, cosines, largest, recent, last, onward;
  };

  void add_link_features() {
    totals_.assign(candidates_.size, Totals{});
    Totals* const totals = totals_.data();
    seeds_.assign(data_.neighbors, n_seeds_, [&](Index seed) { return candidates_[seed]; });
    for (const Past& past : history_) {
      const Row row = links_[&past - history_.data()];
      const float root = data_.statistics[past.item][kInverseRoot];
      const Quad walks{root, root * past.liking, root * root, 1};
      const Quad largest{root, 1 / (data_.statistics[past.item][kDegree] + 3), 0, 0};
      const float recent = root * past.recency, last = root * (&past == history_.data());
      const bool is_ordered = data_.is_ordered;
      for_candidates(row.columns, [=](Index slot, Index at) {
        const float *link = row.values[at], cosine = link[kShared] * root;
        Totals& sums = totals[slot];
        sums.walks += walks * link[kWeight];
        sums.largest = simd::max(sums.largest, largest * link[kShared]);
        sums.cosines += Quad{cosine, cosine * cosine, 1,
                             is_ordered ? (link[kAfter] + link[kBefore]) * root : 0};
        if (is_ordered)
          sums.recent += recent * load_quad(link), sums.last += last * load_quad(link);
      });
    }
    for (Index seed = 0; seed < n_seeds_; ++seed) {
      const Row row = seeds_.next(seed);
      const float weight =
          out_[kRetrieval][seed] * data_.statistics[candidates_[seed]][kInverseRoot];
      if (data_.is_ordered)
        for_candidates(row.columns, [=](Index slot, Index at) {
          totals[slot].onward += weight * load_quad(row.values[at]);
        });
      else
        for_candidates(row.columns, [=](Index slot, Index at) {
          totals[slot].onward += Quad{weight * row.values[at][kWeight]};
        });
    }
    for (Index slot = 0; slot < candidates_.size; ++slot) {
      const auto& [walks, cosines, largest, recent, last, onward] = totals[slot];
      const float root = data_.statistics[candidates_[slot]][kInverseRoot];
      const float damping = data_.damping[candidates_[slot]];
      const auto set = [&](Feature feature, float value) { out_[feature][slot] = value; };
      set(kWalk, walks[0] * damping), set(kLikedWalk, walks[1] * damping);
      set(kFromShare, walks[2]), set(kToShare, walks[3] * root * root);
      set(kCosine, cosines[0] * root), set(kCosineSquared, cosines[1] * root * root);
      set(kLinked, cosines[2]), set(kNearAny, cosines[3] * damping);
      set(kBestCosine, largest[0] * root), set(kBestConfidence, largest[1]);
      set(kRecentWalk, recent[kWeight] * damping), set(kLastCosine, last[kShared] * root);
      set(kAfterRecent, recent[kAfter] * damping), set(kBeforeRecent, recent[kBefore] * damping);
      set(kAfterLast, last[kAfter] * damping), set(kBeforeLast, last[kBefore] * damping);
      set(kSecondWalk, onward[kWeight] * damping);
      set(kSecondNear, (onward[kAfter] + 0.5f * onward[kBefore]) * damping);
    }
  }

  void add_user_features() {
    const Matrix<float> out = out_;
    float *const alike = out[kAlike], *const most_alike = out[kMostAlike];
    for (const Key& user : alike_) {
      const float likeness = score_of(user), cubed = likeness * likeness * likeness;
      for_candidates(rows_[&user - alike_.data()].columns, [=](Index slot, Index) {
        alike[slot] += likeness, most_alike[slot] += cubed;
      });
    }
    for (Id user : friends_) {
      const Span<const Id> row = data_.items_of[user].columns;
      float closeness = 1;
      for (Id item : row) closeness += (work_.states[item] & kOwn) != 0;
      closeness *= data_.user_weights[user];
      for_candidates(row, [&](Index slot, Index) {
        out[kFriends][slot] += 1.f / friends_.size,
            out[kCloseFriends][slot] += closeness * closeness;
      });
    }
  }

  // Each projection is a weighted sum of the history's vectors, filtered, times a candidate's.
  void add_projections() {
    using Floats = simd::Vec<float>;
    constexpr Index kLanes = simd::kLanes<float>;
    const Index rank = data_.vectors.cols;
    float total_recency = 0;
    for (const Past& past : history_) total_recency += past.recency;
    std::fill(projections_.begin(), projections_.end(), 0.f);
    float* const sums = projections_.data();
    for (const Past& past : history_) __builtin_prefetch(data_.vectors[past.item]);
    for (Id item : candidates_) __builtin_prefetch(data_.vectors[item]);
    for (const Past& past : history_) {
      const float root = data_.statistics[past.item][kInverseRoot];
      const float unit = data_.statistics[past.item][kInverseNorm];
      const float weights[kProjections] = {root,
                                           root,
                                           root,
                                           root,
                                           root * past.liking,
                                           unit / length_,
                                           unit * (&past == history_.data()),
                                           unit * past.recency / total_recency,
                                           1 / length_};
      for (Index first = 0; first < rank; first += kLanes) {
        const Floats part = simd::load(data_.vectors[past.item] + first);
#pragma GCC unroll 9
        for (Index p = 0; p < kProjections; ++p)
          simd::store(sums + p * rank + first,
                      simd::load(sums + p * rank + first) + weights[p] * part);
      }
    }
    for (Index at = 0; at < kProjections * rank; ++at) sums[at] *= data_.filters.data[at];
    for (Index slot = 0; slot < candidates_.size && !history_.empty(); ++slot) {
      const float* vector = data_.vectors[candidates_[slot]];
      const float* soon = data_.vectors[candidates_[std::min(slot + 3, candidates_.size - 1)]];
      Floats products[kProjections] = {};
      for (Index first = 0; first < rank; first += kLanes) {
        __builtin_prefetch(soon + first);
        const Floats part = simd::load(vector + first);
#pragma GCC unroll 9
        for (Index p = 0; p < kProjections; ++p)
          products[p] += part * simd::load(sums + p * rank + first);
      }
      const float* statistics = data_.statistics[candidates_[slot]];
#pragma GCC unroll 9
      for (Index p = 0; p < kProjections; ++p)
        out_[kProjected + p][slot] =
            simd::sum_by_halves(products[p]) * (p < 5   ? 1 / statistics[kInverseRoot]
                                                : p < 8 ? statistics[kInverseNorm]
                                                        : 1);
    }
  }

  void add_plain_features() {
    float log_degree = 0;
    for (Index age = 0; age < Index(history_.size()); ++age) {
      const Past& past = history_[age];
      log_degree -= 2 * std::log(data_.statistics[past.item][kInverseRoot]) / length_;
      if (work_.states[past.item] < kCandidate) continue;
      const Index slot = work_.slots[past.item];
      out_[kOwnCount][slot] = past.count, out_[kOwnRecency][slot] = 1.f / (age + 1);
      out_[kOwnLiking][slot] = past.liking;
    }
    const float mean_degree = std::exp(log_degree);
    for (Index slot = 0; slot < candidates_.size; ++slot) {
      const Id item = candidates_[slot];
      work_.slots[item] = 0;
      out_[kAlike][slot] *= data_.damping[item];
      const Row terms = data_.terms_of[item];
      for (Index at = 0; at < terms.columns.size; ++at) {
        const float *sums = work_.profile[terms.columns[at]], value = terms.values[at][0];
        for (Index kind : {kMean, kWeighted, kLast})
          out_[kTerms + kind][slot] += value * sums[kind];
        out_[kBestTerm][slot] = std::max(out_[kBestTerm][slot], value * sums[kMean]);
      }
      out_[kItemDegree][slot] = data_.statistics[item][kDegree];
      for (Index at = kFirstCopied; at < kStatistics; ++at)
        out_[kItemCopied + at - kFirstCopied][slot] = data_.statistics[item][at];
      out_[kLength][slot] = history_.size(), out_[kMeanValue][slot] = mean_value_;
      out_[kMeanDegree][slot] = mean_degree, out_[kFriendCount][slot] = friends_.size;
    }
  }

  const Catalogue& data_;
  const Choice& choice_;
  const Work& work_;
  std::vector<float> ease_, projections_;
  std::vector<Past> history_;
  std::vector<Key> alike_;
  std::vector<Id> terms_, hits_;
  std::vector<Totals> totals_;
  RowList links_, seeds_, rows_;  // the last: the history's users, and then the alike users' items
  Span<const Id> friends_;
  Span<Id> candidates_;
  Matrix<float> out_;
  Index n_met_, n_seeds_;
  float length_, mean_value_;
};

inline void describe_candidates(Catalogue catalogue, Queries queries, Choice choice, Work work,
                                Matrix<Id> candidates, Matrix<float> features, Index start,
                                Index stop) {
  Describer describer(catalogue, choice, work);
  for (Index query = start; query < stop; ++query) {
    const Id row = queries.rows[query];
    describer.describe(queries.clicks[row], queries.friends[row].columns,
                       queries.banned[query].columns, candidates[query - start],
                       {features[(query - start) * kFeatures], kFeatures, features.cols});
  }
}

}  // namespace fastrust::recommend
