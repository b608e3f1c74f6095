// One native register of floats, with the operators and functions that maths written for `float` expects.
#pragma once

#include "lockstep/cpu/native.hpp"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "lockstep: -ffast-math would hide the NaNs that stop a bad update. Add -fno-finite-math-only for this unit."
#endif

// Clang fuses a product with a sum from another function only if both ask for it. GCC does so by default.
#if defined(__clang__)
#define LOCKSTEP_ALLOW_FUSING _Pragma("clang fp contract(fast)")
#else
#define LOCKSTEP_ALLOW_FUSING
#endif

namespace lockstep::cpu::inline LOCKSTEP_ISA {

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

/// Keeps the compiler from reading a value from memory again for each use, as GCC does when registers are scarce.
inline Vector in_register(Vector x) {
#if defined(__AVX__) && !defined(__CUDACC__)
  asm("" : "+v"(x.lanes));
#endif
  return x;
}

inline Vector select(Mask mask, Vector a, Vector b) { return Vector(mask.lanes ? a.lanes : b.lanes); }

// NaN in x passes through these.
inline Vector at_least(Vector x, Vector bound) { return Vector(native::at_least(x.lanes, bound.lanes)); }
inline Vector at_most(Vector x, Vector bound) { return Vector(native::at_most(x.lanes, bound.lanes)); }

inline Vector abs(Vector x) {
  return Vector(reinterpret_cast<native::Floats>(reinterpret_cast<native::Integers>(x.lanes) & INT32_MAX));
}

inline Vector sqrt(Vector x) { return Vector(native::square_root(x.lanes)); }

namespace native {
enum class Function { log, tanh };

/// vector_maths.hpp defines it.
template <Function Which>
[[gnu::flatten]] Vector through_eigen(Vector x);
}  // namespace native

/// With x = n ln 2 + r, this is 2^n times a polynomial in r, within 3e-7. It is 0 below -87. Softmax, GELU and SiLU
/// spend most of their time here, and it takes half the instructions of Eigen's, which handles denormal results.
inline Vector exp(Vector x) {
  constexpr float rounder = 0x1.8p23F + 126;  // adding it leaves n + 126, the exponent of 2^(n - 1), in the low bits
  constexpr float ln2_high = 0.693359375F, ln2_low = -2.12194440e-4F;
  x = at_most(at_least(x, -87.3F), 89.0F);
  const Vector rounded = multiply_add(x, 1.44269504F, rounder), n = rounded - rounder;
  const Vector r = multiply_add(n, -ln2_low, multiply_add(n, -ln2_high, x));
  Vector twice = multiply_add(r, 0.0165806165F, 0.0837959303F);  // a minimax fit of 2 exp(r)
  twice = multiply_add(twice, r, 0.33335273F);
  twice = multiply_add(twice, r, 0.999982985F);
  twice = multiply_add(multiply_add(twice, r, 1.99999941F), r, 2.0F);
  return twice * Vector(reinterpret_cast<native::Floats>(reinterpret_cast<native::Bits>(rounded.lanes) << 23));
}
inline Vector log(Vector x) { return native::through_eigen<native::Function::log>(x); }
inline Vector tanh(Vector x) { return native::through_eigen<native::Function::tanh>(x); }

/// Joins each lane with the one `Half` away, then with the one half as far, until the first has met them all.
template <int Half = Vector::width / 2>
[[gnu::always_inline]] inline float fold_lanes(Vector x, auto join) {
  const auto swapped = [x]<int... Lanes>(std::integer_sequence<int, Lanes...>) {
    return Vector(native::Floats{x.lanes[Lanes ^ Half]...});
  };
  x = join(x, swapped(std::make_integer_sequence<int, Vector::width>{}));
  if constexpr (Half > 1) return fold_lanes<Half / 2>(x, join);
  return x.lanes[0];
}

inline float sum(Vector x) {
  return fold_lanes(x, [](Vector a, Vector b) { return a + b; });
}
/// NaN if any lane is.
inline float largest(Vector x) {
  return fold_lanes(
      x, [](Vector a, Vector b) { return select(b > a || b != b, b, a); });  // NOLINT(misc-redundant-expression)
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA

#undef LOCKSTEP_ALLOW_FUSING

// The library's own kernels inline these functions. A host's layers call them, and so need not read Eigen.
#if !defined(LOCKSTEP_PREBUILT) || defined(LOCKSTEP_INSIDE_PREBUILT)
#include "lockstep/cpu/vector_maths.hpp"
#endif
