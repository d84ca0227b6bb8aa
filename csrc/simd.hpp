// GCC/Clang vector extensions at the width of the instruction set being built.
// The only file that may name an intrinsic.
#pragma once

#include <cstring>
#include <type_traits>

#include "views.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

namespace fastrust::simd {

#if defined(__AVX512F__)
constexpr int kBytes = 64, kRegisters = 32;
#elif defined(__AVX2__)
constexpr int kBytes = 32, kRegisters = 16;
#else
constexpr int kBytes = 16, kRegisters = 16;
#endif

template <class T>
struct VectorOf {
  typedef T type __attribute__((vector_size(kBytes)));
};
template <class T>
using Vec = typename VectorOf<T>::type;

template <class T>
constexpr int kLanes = kBytes / sizeof(T);

// The integer as wide as T, which comparisons of Vec<T> yield.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

template <class T>
inline Vec<T> load(const T* from) {
  Vec<T> value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
inline void store(T* to, Vec<T> value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
inline Vec<T> broadcast(T value) {
  return value - Vec<T>{};  // x - 0 folds away; x + 0 cannot, because of -0
}

template <class V>
inline V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
inline V max(V a, V b) {
  return a > b ? a : b;
}

template <class V>
inline auto sum(V value) {
  auto total = value[0];
  for (unsigned lane = 1; lane < sizeof value / sizeof total; ++lane) total += value[lane];
  return total;
}

// As `sum`, by adding halves, which takes four steps where that takes fifteen.
inline float sum_by_halves(Vec<float> value) {
  using Quarter = float __attribute__((vector_size(16)));
  Quarter parts[kBytes / 16];
  std::memcpy(parts, &value, sizeof value);
  for (int n = kBytes / 32; n; n /= 2)
    for (int at = 0; at < n; ++at) parts[at] += parts[at + n];
  return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

inline Vec<std::int32_t> lane_numbers() {
  Vec<std::int32_t> numbers{};
  for (int lane = 0; lane < kLanes<std::int32_t>; ++lane) numbers[lane] = lane;
  return numbers;
}

// Bit i is set where lane i of a comparison of 32-bit lanes holds.
inline unsigned lane_bits(Vec<std::int32_t> holds) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask((__m512i)holds);
#elif defined(__AVX2__)
  return _mm256_movemask_ps((__m256)holds);
#else
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes<std::int32_t>; ++lane) bits |= (holds[lane] & 1u) << lane;
  return bits;
#endif
}

// Writes the lanes whose bits are set, and returns their number. It may write a whole vector.
inline int store_where(std::int32_t* to, Vec<std::int32_t> value, unsigned bits) {
#if defined(__AVX512F__)
  store(to, (Vec<std::int32_t>)_mm512_maskz_compress_epi32(bits, (__m512i)value));
  return __builtin_popcount(bits);
#else
  int count = 0;
  for (int lane = 0; lane < kLanes<std::int32_t>; ++lane)
    to[count] = value[lane], count += bits >> lane & 1;
  return count;
#endif
}

// The first `count` lanes from memory and zeros after them. Reads no further.
inline Vec<std::int32_t> load_first(const std::int32_t* from, int count) {
#if defined(__AVX512F__)
  return (Vec<std::int32_t>)_mm512_maskz_loadu_epi32((1u << count) - 1, from);
#elif defined(__AVX2__)
  return (Vec<std::int32_t>)_mm256_maskload_epi32(from, (__m256i)(lane_numbers() < count));
#else
  Vec<std::int32_t> value{};
  for (int lane = 0; lane < count; ++lane) value[lane] = from[lane];
  return value;
#endif
}

// table[at] in each lane. The table needs three spare bytes at its end.
inline Vec<std::int32_t> gather(const std::uint8_t* table, Vec<std::int32_t> at) {
#if defined(__AVX512F__)
  return (Vec<std::int32_t>)_mm512_mask_i32gather_epi32(__m512i{}, -1, (__m512i)at, table, 1) &
         0xFF;
#elif defined(__AVX2__)
  return (Vec<std::int32_t>)_mm256_i32gather_epi32((const int*)table, (__m256i)at, 1) & 0xFF;
#else
  return Vec<std::int32_t>{table[at[0]], table[at[1]], table[at[2]], table[at[3]]};
#endif
}

// Each lane holds two 16-bit integers. The result is a0 b0 + a1 b1.
inline Vec<std::int32_t> dot_pairs(Vec<std::int32_t> a, Vec<std::int32_t> b) {
#if defined(__AVX512F__)
  return (Vec<std::int32_t>)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
  return (Vec<std::int32_t>)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
  return (Vec<std::int32_t>)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
  const auto low = [](auto x) { return (Vec<std::int32_t>)((Vec<std::uint32_t>)x << 16) >> 16; };
  return low(a) * low(b) + (a >> 16) * (b >> 16);
#endif
}

// e^x to a few units in the last place. Saturates instead of overflowing or going subnormal.
template <class T>
inline Vec<T> exp(Vec<T> x) {
  constexpr bool single = sizeof(T) == 4;
  constexpr int mantissa = single ? 23 : 52, degree = single ? 6 : 12;
  constexpr T limit = single ? 87 : 708;
  constexpr T rounder = T(3) * T(Bits<T>{1} << (mantissa - 1));  // adding it rounds to a whole
  constexpr T log2e = 1.4426950408889634, ln2_high = 0.693359375, ln2_low = -2.1219444005469057e-4;

  x = min(max(x, broadcast(-limit)), broadcast(limit));
  const Vec<T> shifted = x * log2e + rounder, power = shifted - rounder;
  const Vec<T> rest = x - power * ln2_high - power * ln2_low;

  double factorial = 1;
  for (int k = 2; k <= degree; ++k) factorial *= k;
  Vec<T> series = broadcast(T(1 / factorial));
#pragma GCC unroll 12
  for (int k = degree; k > 0; --k) {
    factorial /= k;
    series = series * rest + T(1 / factorial);
  }
  using Unsigned = Vec<std::make_unsigned_t<Bits<T>>>;
  return (Vec<T>)((Unsigned)series + ((Unsigned)shifted << mantissa));
}

}  // namespace fastrust::simd
