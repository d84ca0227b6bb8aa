// The k best items for each query, without ever holding queries x items.
//
// A tile of queries is scored against one panel of items in registers. Seen items are struck out,
// and a vector comparison with the query's k-th best score discards nearly all the others. With a
// gate, a positive score is multiplied by sigmoid(slope * (prediction - level)). That never raises
// it, so only the survivors need a prediction. Of equal scores the earlier item wins.
//
// Preconditions: `panels` stacks blocks of queries.cols x 128 items, padded with NaN; each query's
// seen[starts[q]:ends[q]] ascends; the gate's tables are empty, or have a row for each query and
// each item; k is at least 1.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "factors/predict_pairs.hpp"

namespace fastrust::factors {

constexpr Index kPanel = 128;

// A heap of keys with the worst on top. A key orders by score and then by earliness.
class BestItems {
 public:
  BestItems(std::int64_t* keys, Index k) : keys_(keys), k_(k) {
    std::fill_n(keys, k, key(-kInfinity, -1));
  }

  float worst() const { return score(keys_[0]); }

  void replace_worst(float score, Id item) {
    const std::int64_t entering = key(score, item);
    Index at = 0;
    for (Index child; (child = 2 * at + 1) < k_; at = child) {
      child += keys_[std::min(child + 1, k_ - 1)] < keys_[child];
      if (keys_[child] >= entering) break;
      keys_[at] = keys_[child];
    }
    keys_[at] = entering;
  }

  void write(Id* items, float* scores) {
    std::sort(keys_, keys_ + k_);
    for (Index rank = 0; rank < k_; ++rank) {
      const std::int64_t best = keys_[k_ - 1 - rank];
      items[rank] = static_cast<Id>(~best), scores[rank] = score(best);
    }
  }

  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

 private:
  // Makes a float's bits order as the float does, and is its own inverse.
  static std::int32_t ordered(std::int32_t bits) { return bits ^ ((bits >> 31) & 0x7FFFFFFF); }

  static std::int64_t key(float score, Id item) {
    std::int32_t bits;
    score += 0.0f;  // -0 ties with 0
    std::memcpy(&bits, &score, sizeof bits);
    return ordered(bits) * (std::int64_t{1} << 32) + static_cast<std::uint32_t>(~item);
  }

  static float score(std::int64_t key) {
    const std::int32_t bits = ordered(static_cast<std::int32_t>(key >> 32));
    float score;
    std::memcpy(&score, &bits, sizeof score);
    return score;
  }

  std::int64_t* keys_;
  Index k_;
};

// Bit i is set where score i of 64 is above the floor.
inline std::uint64_t above(const Floats* scores, float floor) {
  std::uint64_t bits = 0;
#pragma GCC unroll 16
  for (int v = 0; v < 64 / kLanes; ++v)
    bits |= std::uint64_t{simd::lane_bits(scores[v] > floor)} << (v * kLanes);
  return bits;
}

inline void top_items(Matrix<const float> queries, Matrix<const float> panels,
                      Span<const Index> starts, Span<const Index> ends, Span<const Id> seen,
                      Matrix<const float> gate_queries, Matrix<const float> gate_items, float level,
                      float slope, Matrix<Id> items, Matrix<float> scores, Index start,
                      Index stop) {
  constexpr Index kGroup = 48, kVectors = kPanel / kLanes;  // a group shares each panel's load
  const Index depth = queries.cols, k = items.cols;
  std::vector<float> transposed(depth * kGroup);
  std::vector<std::int64_t> keys(std::min(kGroup, stop - start) * k);
  std::vector<BestItems> best;
  Index cursors[kGroup];
  Floats tile[kTileRows * kVectors];

  const auto select = [&](Index query, Index member, Index first_item, Floats* row) {
    float* const found = reinterpret_cast<float*>(row);
    Index at = cursors[member];
    for (const Index end = ends[query]; at < end && seen[at] < first_item + kPanel; ++at)
      found[seen[at] - first_item] = -BestItems::kInfinity;
    cursors[member] = at;
    float worst = best[member].worst();
    for (Index part = 0; part < kPanel; part += 64)
      for (auto hits = above(row + part / kLanes, worst); hits; hits &= hits - 1) {
        const Index place = part + __builtin_ctzll(hits), item = first_item + place;
        float score = found[place];
        if (gate_items.rows && score > std::max(worst, 0.0f)) {
          const float stars =
              predict_pair(gate_queries[query], gate_items[item], gate_items.cols - 1);
          score /= 1 + std::exp(slope * (level - stars));
        }
        if (!(score > worst)) continue;
        best[member].replace_worst(score, static_cast<Id>(item));
        worst = best[member].worst();
      }
  };

  for (Index first = start; first < stop; first += kGroup) {
    const Index count = std::min(kGroup, stop - first);
    best.clear();
    for (Index member = 0; member < count; ++member) {
      for (Index j = 0; j < depth; ++j)
        transposed[j * kGroup + member] = queries[first + member][j];
      best.emplace_back(&keys[member * k], k);
      cursors[member] = starts[first + member];
    }
    for (Index panel = 0; panel * depth < panels.rows; ++panel)
      for (Index top = 0; top < count; top += kTileRows) {
        const Index height = std::min<Index>(kTileRows, count - top);
        for (Index v = 0; v < kVectors; v += 2)
          product_rows<kTileRows, 2, false>(height, {&transposed[top], kGroup},
                                            {panels[panel * depth] + v * kLanes, kPanel}, depth,
                                            tile + v, kVectors);
        for (Index r = 0; r < height; ++r)
          select(first + top + r, top + r, panel * kPanel, tile + r * kVectors);
      }
    for (Index member = 0; member < count; ++member)
      best[member].write(items[first + member], scores[first + member]);
  }
}

}  // namespace fastrust::factors
