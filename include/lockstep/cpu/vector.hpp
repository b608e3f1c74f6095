// One native register of floats, with the operators and functions that maths written for `float` expects.
#pragma once

#include <cmath>
#include <cstdint>

#include "lockstep/core/isa.hpp"
#include "lockstep/core/shape.hpp"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "lockstep: -ffast-math would hide the NaNs that stop a bad update. Add -fno-finite-math-only for this unit."
#endif

#if defined(__CUDACC__)  // nvcc cannot read the intrinsics
#elif defined(__SSE2__)
#include <immintrin.h>
#define LOCKSTEP_X86 1
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LOCKSTEP_ARM 1
#endif

// Clang fuses a product with a sum from another function only if both ask for it. GCC does so by default.
#if defined(__clang__)
#define LOCKSTEP_ALLOW_FUSING _Pragma("clang fp contract(fast)")
#else
#define LOCKSTEP_ALLOW_FUSING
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

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// The few steps that compiler vector types cannot express.
namespace native {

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
using UnalignedFloats [[gnu::vector_size(width * sizeof(float)), gnu::aligned(alignof(float))]] = float;

#if defined(LOCKSTEP_X86) && defined(__AVX512F__)
inline __mmask16 first_lanes(Index count) { return static_cast<__mmask16>((1U << count) - 1); }
inline Floats load_first(const float* source, Index count) { return _mm512_maskz_loadu_ps(first_lanes(count), source); }
inline void store_first(float* target, Floats x, Index count) { _mm512_mask_storeu_ps(target, first_lanes(count), x); }
#else
// AVX's masked moves are not used: the store is slow on AMD's cores, and either may fault there on a masked lane.
inline Floats load_first(const float* source, Index count) {
  Floats x{};
  LOCKSTEP_UNROLL
  for (int lane = 0; lane < width - 1; ++lane) {
    if (lane >= count) break;
    x[lane] = source[lane];
  }
  return x;
}
inline void store_first(float* target, Floats x, Index count) {
  LOCKSTEP_UNROLL
  for (int lane = 0; lane < width - 1; ++lane) {
    if (lane >= count) break;
    target[lane] = x[lane];
  }
}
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

}  // namespace native

/// The outcome of a comparison in each lane: all bits set, or none.
struct Mask {
  native::Integers lanes;

  friend Mask operator&(Mask a, Mask b) { return {a.lanes & b.lanes}; }
  friend Mask operator|(Mask a, Mask b) { return {a.lanes | b.lanes}; }
  friend Mask operator&&(Mask a, Mask b) { return a & b; }
  friend Mask operator||(Mask a, Mask b) { return a | b; }
  friend Mask operator!(Mask a) { return {~a.lanes}; }
};

/// `width` floats. Like a `float`, it is uninitialised by default and zero as `Vector{}`. No access needs alignment.
struct Vector {
  static constexpr int width = native::width;

  native::Floats lanes;

  Vector() = default;
  Vector(float value) : lanes(value - native::Floats{}) {}
  explicit Vector(native::Floats values) : lanes(values) {}

  static Vector load(const float* source) { return Vector(*reinterpret_cast<const native::UnalignedFloats*>(source)); }
  /// Reads no more than `count` floats. The other lanes are zero.
  static Vector load(const float* source, Index count) {
    return count >= width ? load(source) : Vector(native::load_first(source, count));
  }
  void store(float* target) const { *reinterpret_cast<native::UnalignedFloats*>(target) = lanes; }
  /// Writes no more than `count` floats.
  void store(float* target, Index count) const {
    count >= width ? store(target) : native::store_first(target, lanes, count);
  }

  friend Vector operator+(Vector a, Vector b) { LOCKSTEP_ALLOW_FUSING return Vector(a.lanes + b.lanes); }
  friend Vector operator-(Vector a, Vector b) { LOCKSTEP_ALLOW_FUSING return Vector(a.lanes - b.lanes); }
  friend Vector operator*(Vector a, Vector b) { LOCKSTEP_ALLOW_FUSING return Vector(a.lanes * b.lanes); }
  friend Vector operator/(Vector a, Vector b) { return Vector(a.lanes / b.lanes); }
  friend Vector operator-(Vector a) { return Vector(-a.lanes); }
  friend Vector& operator+=(Vector& a, Vector b) { return a = a + b; }
  friend Vector& operator-=(Vector& a, Vector b) { return a = a - b; }
  friend Vector& operator*=(Vector& a, Vector b) { return a = a * b; }

  friend Mask operator<(Vector a, Vector b) { return {a.lanes < b.lanes}; }
  friend Mask operator>(Vector a, Vector b) { return {a.lanes > b.lanes}; }
  friend Mask operator<=(Vector a, Vector b) { return {a.lanes <= b.lanes}; }
  friend Mask operator>=(Vector a, Vector b) { return {a.lanes >= b.lanes}; }
  friend Mask operator==(Vector a, Vector b) { return {a.lanes == b.lanes}; }
  friend Mask operator!=(Vector a, Vector b) { return {a.lanes != b.lanes}; }
};

/// `a * b + c`, as one instruction wherever there is one, whatever the compiler's flags and tuning.
inline Vector multiply_add(Vector a, Vector b, Vector c) {
  return Vector(native::multiply_add(a.lanes, b.lanes, c.lanes));
}

inline Vector select(Mask mask, Vector a, Vector b) { return Vector(mask.lanes ? a.lanes : b.lanes); }

inline Vector abs(Vector x) {
  return Vector(reinterpret_cast<native::Floats>(reinterpret_cast<native::Integers>(x.lanes) & INT32_MAX));
}

inline Vector sqrt(Vector x) { return Vector(native::square_root(x.lanes)); }

namespace native {
enum class Function { exp, log, tanh };

/// vector_maths.hpp defines it.
template <Function Which>
[[gnu::flatten]] Vector through_eigen(Vector x);
}  // namespace native

inline Vector exp(Vector x) { return native::through_eigen<native::Function::exp>(x); }
inline Vector log(Vector x) { return native::through_eigen<native::Function::log>(x); }
inline Vector tanh(Vector x) { return native::through_eigen<native::Function::tanh>(x); }

/// Adds the lanes, in halves.
inline float sum(Vector x) {
  LOCKSTEP_UNROLL
  for (int half = Vector::width / 2; half > 0; half /= 2) {
    LOCKSTEP_UNROLL
    for (int lane = 0; lane < half; ++lane) x.lanes[lane] += x.lanes[lane + half];
  }
  return x.lanes[0];
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA

#undef LOCKSTEP_ALLOW_FUSING
#undef LOCKSTEP_X86
#undef LOCKSTEP_ARM

// The library's own kernels inline these functions. A host's layers call them, and so need not read Eigen.
#if !defined(LOCKSTEP_PREBUILT) || defined(LOCKSTEP_INSIDE_PREBUILT)
#include "lockstep/cpu/vector_maths.hpp"
#endif
