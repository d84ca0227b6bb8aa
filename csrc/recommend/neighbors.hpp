// Each item's best neighbours, by the users that it shares with them.
//
// A neighbour j of item i gets four sums over those users: of their weights; of 1; and of 1 / g
// where j came g steps after i, or before it, for g up to kWindow. Only the first two are kept if
// `values` has two columns. The best have the highest (weights + steps) * damping[j].
//
// Preconditions: a row of `items_of` has no repeats, and is oldest first; `sums` is zero, and is
// left so; `pool` has a spare entry; the outputs have room for k entries an item.
#pragma once

#include <cmath>

#include "recommend/table.hpp"

namespace fastrust::recommend {

constexpr Index kWindow = 10;
enum Link { kWeight, kShared, kAfter, kBefore, kLinkFields };

inline void list_neighbors(Span<const Id> items, Table users_of, Table items_of,
                           Span<const float> user_weights, Span<const float> damping, Index k,
                           Matrix<float> sums, Span<Id> pool, Span<Key> keys, Span<Index> lengths,
                           Span<Id> neighbors, Matrix<float> values) {
  const bool is_ordered = values.cols == kLinkFields;
  Index n_written = 0;
  RowList rows;
  for (Index query = 0; query < items.size; ++query) {
    const Id item = items[query];
    const Span<const Id> users = users_of[item].columns;
    Index n_met = 0;
    rows.assign(items_of, users.size, [&](Index at) { return users[at]; });
    for (Index at = 0; at < users.size; ++at) {
      const Span<const Id> row = rows.next(at).columns;
      const float weight = std::pow(user_weights[users[at]], 1.2f);
#pragma GCC unroll 4
      for (Id other : row) {
        float* sum = sums.data + Index{other} * kLinkFields;
        pool[n_met] = other, n_met += sum[kShared] == 0;
        sum[kWeight] += weight, sum[kShared] += 1;
      }
      if (!is_ordered) continue;
      const Index place = std::find(row.begin(), row.end(), item) - row.begin();
      for (Index gap = 1; gap <= kWindow && place < row.size; ++gap) {
        if (place + gap < row.size) sums[row[place + gap]][kAfter] += 1.f / gap;
        if (place >= gap) sums[row[place - gap]][kBefore] += 1.f / gap;
      }
    }
    Index n_others = 0;
    for (Id other : Span<Id>{pool.data, n_met}) {
      const float* sum = sums[other];
      keys[n_others] =
          make_key((sum[kWeight] + sum[kAfter] + sum[kBefore]) * damping[other], other);
      n_others += other != item;
    }
    lengths[query] = keep_best(keys.data, n_others, k);
    for (Key key : Span<Key>{keys.data, lengths[query]}) {
      neighbors[n_written] = id_of(key);
      for (Index field = 0; field < values.cols; ++field)
        values[n_written][field] = sums[id_of(key)][field];
      ++n_written;
    }
    for (Id other : Span<Id>{pool.data, n_met}) std::fill_n(sums[other], kLinkFields, 0.f);
  }
}

}  // namespace fastrust::recommend
