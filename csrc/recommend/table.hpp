// Sparse rows with a few values to an entry, and picking the best of a list.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <tuple>
#include <vector>

#include "simd.hpp"

namespace fastrust::recommend {

struct Row {
  Span<const Id> columns;
  Matrix<const float> values;
};

// Rows lie anywhere in a pool, so that an update can replace one. The last place is empty.
struct Table {
  using Fields =
      std::tuple<Span<const Index>, Span<const Index>, Span<const Id>, Matrix<const float>>;
  Span<const Index> places, offsets;
  Span<const Id> columns;
  Matrix<const float> values;

  Row operator[](Index row) const {
    const Index place = places[std::min(row, places.size - 1)];
    const Index first = offsets[place], size = offsets[place + 1] - first;
    return {{columns.data + first, size}, {values[first], size, values.cols}};
  }
};

inline void prefetch(const Row& row) {
  const Index size = std::min<Index>(row.columns.size, 320);
  for (Index at = 0; at < size; at += 16) __builtin_prefetch(row.columns.data + at);
  for (Index at = 0; at < size * row.values.cols; at += 16)
    __builtin_prefetch(row.values.data + at);
}

// Rows that are looked up all at once, so that their cache misses overlap, and fetched ahead of
// use.
class RowList {
 public:
  template <class Number>
  void assign(const Table& table, Index size, Number number_of) {
    rows_.resize(size);
    for (Index at = 0; at < size; ++at) rows_[at] = table[number_of(at)];
    for (Index at = 0; at < std::min(size, kAhead); ++at) prefetch(rows_[at]);
  }

  // For going through them in order.
  const Row& next(Index at) const {
    if (at + kAhead < Index(rows_.size())) prefetch(rows_[at + kAhead]);
    return rows_[at];
  }

  const Row& operator[](Index at) const { return rows_[at]; }

 private:
  static constexpr Index kAhead = 4;
  std::vector<Row> rows_;
};

// Orders by a score that is not negative, and then by the lower id.
using Key = std::uint64_t;

inline Key make_key(float score, Id id) {
  std::uint32_t bits;
  std::memcpy(&bits, &score, sizeof bits);
  return Key{bits} << 32 | ~static_cast<std::uint32_t>(id);
}

inline Id id_of(Key key) { return static_cast<Id>(~key); }

inline float score_of(Key key) {
  const auto bits = static_cast<std::uint32_t>(key >> 32);
  float score;
  std::memcpy(&score, &bits, sizeof score);
  return score;
}

// Moves the k largest keys to the front, in any order, and returns their number. A histogram of
// the scores' leading bits discards nearly all the others without a branch.
inline Index keep_best(Key* keys, Index count, Index k) {
  if (count <= k) return count;
  constexpr Key kBins = 512;
  constexpr int kShift = 51;  // 16 bins to each doubling
  Key top = 0;
  for (Index at = 0; at < count; ++at) top = std::max(top, keys[at] >> kShift);
  const auto bin = [top](Key key) { return std::min(top - (key >> kShift), kBins - 1); };
  std::int32_t sizes[kBins] = {};
  for (Index at = 0; at < count; ++at) ++sizes[bin(keys[at])];
  Key last = 0;
  for (Index total = sizes[0]; total < k;) total += sizes[++last];
  Index kept = 0;
  for (Index at = 0; at < count; ++at) {
    const Key key = keys[at];
    keys[kept] = key, kept += bin(key) <= last;
  }
  std::nth_element(keys, keys + k, keys + kept, std::greater<>());
  return k;
}

}  // namespace fastrust::recommend
