// The instruction set's register, and the few steps that compiler vector types cannot express.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "lockstep/core/isa.hpp"
#include "lockstep/core/shape.hpp"

#if defined(__CUDACC__)  // nvcc cannot read the intrinsics
#elif defined(__SSE2__)
#include <immintrin.h>
#define LOCKSTEP_X86 1
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LOCKSTEP_ARM 1
#endif

// At -O2, GCC leaves short loops of constant length rolled, and Clang unrolls others until their registers spill.
// nvcc does not know the pragma.
#if defined(__NVCC__)
#define LOCKSTEP_UNROLL
#define LOCKSTEP_NO_UNROLL
#else
#define LOCKSTEP_UNROLL _Pragma("GCC unroll 16")
#define LOCKSTEP_NO_UNROLL _Pragma("GCC unroll 1")
#endif

namespace lockstep::cpu::inline LOCKSTEP_ISA::native {

#if defined(LOCKSTEP_X86) && defined(__AVX512F__)
inline constexpr int width = 16, registers = 32;
#elif defined(LOCKSTEP_X86) && defined(__AVX__)
inline constexpr int width = 8, registers = 16;
#elif defined(__aarch64__)
inline constexpr int width = 4, registers = 32;
#else
inline constexpr int width = 4, registers = 16;
#endif

using Floats [[gnu::vector_size(width * sizeof(float))]] = float;
using Integers [[gnu::vector_size(width * sizeof(float))]] = std::int32_t;
using Bits [[gnu::vector_size(width * sizeof(float))]] = std::uint32_t;
using UnalignedFloats [[gnu::vector_size(width * sizeof(float)), gnu::aligned(alignof(float))]] = float;

#if defined(LOCKSTEP_X86) && defined(__AVX512F__)
inline __mmask16 first_lanes(Index count) { return static_cast<__mmask16>((1U << count) - 1); }
inline Floats load_first(const float* source, Index count) { return _mm512_maskz_loadu_ps(first_lanes(count), source); }
inline void store_first(float* target, Floats x, Index count) { _mm512_mask_storeu_ps(target, first_lanes(count), x); }
#else
// AVX's masked moves are not used: the store is slow on AMD's cores, and either may fault there on a masked lane.
using Quad [[gnu::vector_size(4 * sizeof(float)), gnu::aligned(alignof(float))]] = float;

inline Quad load_under_four(const float* source, Index count) {
  if (count < 2) return count < 1 ? Quad{} : Quad{source[0], 0, 0, 0};
  return count == 2 ? Quad{source[0], source[1], 0, 0} : Quad{source[0], source[1], source[2], 0};
}
inline void store_under_four(float* target, Quad x, Index count) {
  if (count >= 2) std::memcpy(target, &x, 2 * sizeof(float));
  if (count == 1) target[0] = x[0];
  if (count == 3) target[2] = x[2];
}

#if defined(LOCKSTEP_X86) && defined(__AVX__)
inline Floats load_first(const float* source, Index count) {
  if (count < 4) return _mm256_zextps128_ps256(load_under_four(source, count));
  return _mm256_set_m128(load_under_four(source + 4, count - 4), _mm_loadu_ps(source));
}
inline void store_first(float* target, Floats x, Index count) {
  if (count < 4) return store_under_four(target, _mm256_castps256_ps128(x), count);
  _mm_storeu_ps(target, _mm256_castps256_ps128(x));
  store_under_four(target + 4, _mm256_extractf128_ps(x, 1), count - 4);
}
#else
inline Floats load_first(const float* source, Index count) { return load_under_four(source, count); }
inline void store_first(float* target, Floats x, Index count) { store_under_four(target, x, count); }
#endif
#endif

inline Floats multiply_add(Floats a, Floats b, Floats c) {
#if defined(LOCKSTEP_X86) && defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(LOCKSTEP_X86) && defined(__AVX2__) && defined(__FMA__)
  return _mm256_fmadd_ps(a, b, c);
#elif defined(LOCKSTEP_ARM)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

// The first gives x, also if it is NaN, unless the bound is above it. The second likewise.
inline Floats at_least(Floats x, Floats bound) {
#if defined(LOCKSTEP_X86) && defined(__AVX512F__)
  return _mm512_maskz_max_ps(first_lanes(width), bound, x);
#elif defined(LOCKSTEP_X86) && defined(__AVX__)
  return _mm256_max_ps(bound, x);
#else
  return bound > x ? bound : x;
#endif
}
inline Floats at_most(Floats x, Floats bound) {
#if defined(LOCKSTEP_X86) && defined(__AVX512F__)
  return _mm512_maskz_min_ps(first_lanes(width), bound, x);
#elif defined(LOCKSTEP_X86) && defined(__AVX__)
  return _mm256_min_ps(bound, x);
#else
  return bound < x ? bound : x;
#endif
}

// Eigen's own square root is an approximation.
inline Floats square_root(Floats x) {
#if defined(LOCKSTEP_X86) && defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(first_lanes(width), x);
#elif defined(LOCKSTEP_X86) && defined(__AVX__)
  return _mm256_sqrt_ps(x);
#elif defined(LOCKSTEP_X86)
  return _mm_sqrt_ps(x);
#elif defined(LOCKSTEP_ARM)
  return vsqrtq_f32(x);
#else
  for (int lane = 0; lane < width; ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
#endif
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::native

#undef LOCKSTEP_X86
#undef LOCKSTEP_ARM
