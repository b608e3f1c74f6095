// Eight neighbouring channels in one GPU thread's registers: a 16-byte access in the 16-bit types.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>

#include "lockstep/ops/lanes.hpp"

namespace lockstep::cuda {

template <class T>
struct PackOf {
  static constexpr int width = 8;
  Array<T, width> lanes;

  PackOf() = default;
  constexpr PackOf(T value) : PackOf(make([value](int /*lane*/) { return value; })) {}

  static constexpr PackOf make(auto lane) {
    PackOf result;
    for (int k = 0; k < width; ++k) result.lanes[k] = lane(k);
    return result;
  }
  constexpr T operator[](int k) const { return lanes[k]; }
};

using Pack = PackOf<float>;
using Mask = PackOf<bool>;

// clang-format off
constexpr Pack operator+(const Pack& a, const Pack& b) { return Pack::make([&](int k) { return a[k] + b[k]; }); }
constexpr Pack operator-(const Pack& a, const Pack& b) { return Pack::make([&](int k) { return a[k] - b[k]; }); }
constexpr Pack operator*(const Pack& a, const Pack& b) { return Pack::make([&](int k) { return a[k] * b[k]; }); }
constexpr Pack operator/(const Pack& a, const Pack& b) { return Pack::make([&](int k) { return a[k] / b[k]; }); }
constexpr Pack& operator+=(Pack& a, const Pack& b) { return a = a + b; }
constexpr Mask operator<(const Pack& a, const Pack& b) { return Mask::make([&](int k) { return a[k] < b[k]; }); }
constexpr Mask operator>(const Pack& a, const Pack& b) { return b < a; }
constexpr Mask operator<=(const Pack& a, const Pack& b) { return Mask::make([&](int k) { return a[k] <= b[k]; }); }
constexpr Mask operator==(const Pack& a, const Pack& b) { return Mask::make([&](int k) { return a[k] == b[k]; }); }
constexpr Mask operator!=(const Pack& a, const Pack& b) { return Mask::make([&](int k) { return a[k] != b[k]; }); }
constexpr Mask operator||(const Mask& a, const Mask& b) { return Mask::make([&](int k) { return a[k] || b[k]; }); }
constexpr Pack select(const Mask& mask, const Pack& a, const Pack& b) {
  return Pack::make([&](int k) { return mask[k] ? a[k] : b[k]; });
}
constexpr Pack at_least(const Pack& x, const Pack& bound) { return select(x < bound, bound, x); }
constexpr Pack at_most(const Pack& x, const Pack& bound) { return select(bound < x, bound, x); }
constexpr Pack abs(const Pack& a) { return Pack::make([&](int k) { return a[k] < 0 ? -a[k] : a[k]; }); }
// clang-format on

constexpr float sum(const Pack& a) { return ((a[0] + a[1]) + (a[2] + a[3])) + ((a[4] + a[5]) + (a[6] + a[7])); }

constexpr float largest(const Pack& a) {
  float best = a[0];
  for (int k = 1; k < Pack::width; ++k) best = ops::beats(a[k], best) ? a[k] : best;
  return best;
}

__host__ __device__ inline Pack log(Pack a) {
  for (int k = 0; k < Pack::width; ++k) a.lanes[k] = logf(a[k]);
  return a;
}

__host__ __device__ inline Pack sqrt(Pack a) {
  for (int k = 0; k < Pack::width; ++k) a.lanes[k] = sqrtf(a[k]);
  return a;
}

__host__ __device__ inline Pack tanh(Pack a) {
  for (int k = 0; k < Pack::width; ++k) a.lanes[k] = tanhf(a[k]);
  return a;
}

__host__ __device__ inline Pack exp(Pack a) {
  for (int k = 0; k < Pack::width; ++k) {
#ifdef __CUDA_ARCH__
    a.lanes[k] = __expf(a[k]);
#else
    a.lanes[k] = expf(a[k]);
#endif
  }
  return a;
}

/// See `ops::OneLane`.
struct PackLanes {
  using Value = Pack;
  static constexpr int width = Pack::width;
  static constexpr int loads_in_flight = 4;

  __host__ __device__ static Pack load(const float* from) {
    const float4 low = reinterpret_cast<const float4*>(from)[0], high = reinterpret_cast<const float4*>(from)[1];
    Pack pack;
    pack.lanes = {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
    return pack;
  }
  __host__ __device__ static void store(float* to, const Pack& pack) {
    reinterpret_cast<float4*>(to)[0] = {pack[0], pack[1], pack[2], pack[3]};
    reinterpret_cast<float4*>(to)[1] = {pack[4], pack[5], pack[6], pack[7]};
  }

  template <class Narrow>
  __host__ __device__ static Pack load(const Narrow* from) {
    const uint4 words = *reinterpret_cast<const uint4*>(from);
    const float2 a = widen(words.x, from), b = widen(words.y, from), c = widen(words.z, from), d = widen(words.w, from);
    Pack pack;
    pack.lanes = {{a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y}};
    return pack;
  }
  template <class Narrow>
  __host__ __device__ static void store(Narrow* to, const Pack& pack) {
    *reinterpret_cast<uint4*>(to) = {narrow(pack[0], pack[1], to), narrow(pack[2], pack[3], to),
                                     narrow(pack[4], pack[5], to), narrow(pack[6], pack[7], to)};
  }

  template <class T>
  __host__ __device__ static Pack load(const T* from, int count) {
    if (is_whole(from, count)) return load(from);
    Pack pack;
    for (int k = 0; k < width; ++k) pack.lanes[k] = k < count ? static_cast<float>(from[k]) : 0.0F;
    return pack;
  }
  template <class T>
  __host__ __device__ static void store(T* to, const Pack& pack, int count) {
    if (is_whole(to, count)) return store(to, pack);
    for (int k = 0; k < width; ++k) {
      if (k < count) to[k] = static_cast<T>(pack[k]);
    }
  }

 private:
  __host__ __device__ static bool is_whole(const void* address, int count) {
    return count == width && reinterpret_cast<std::uintptr_t>(address) % sizeof(uint4) == 0;
  }

  template <class To, class From>
  __host__ __device__ static To bits_as(const From& from) {
    To to;
    memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
    return to;
  }
  __host__ __device__ static float2 widen(unsigned pair, const __nv_bfloat16* /*type*/) {
    return {bits_as<float>(pair << 16), bits_as<float>(pair & 0xffff0000U)};
  }
  __host__ __device__ static float2 widen(unsigned pair, const __half* /*type*/) {
    return __half22float2(bits_as<__half2>(pair));
  }
  __host__ __device__ static unsigned narrow(float a, float b, const __nv_bfloat16* /*type*/) {
    return bits_as<unsigned>(__floats2bfloat162_rn(a, b));
  }
  __host__ __device__ static unsigned narrow(float a, float b, const __half* /*type*/) {
    return bits_as<unsigned>(__floats2half2_rn(a, b));
  }
};

}  // namespace lockstep::cuda
