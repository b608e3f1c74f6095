// The logarithm and the hyperbolic tangent of a `Vector`, from Eigen.
#pragma once

#include "lockstep/cpu/eigen_core.hpp"
#include "lockstep/cpu/vector.hpp"

// GCC 12 warns about the deliberately undefined values in its own AVX-512 intrinsics.
#if !defined(__clang__) && defined(EIGEN_VECTORIZE_AVX512)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

namespace lockstep::cpu::inline LOCKSTEP_ISA::native {

template <Function Which>
[[gnu::flatten]] Vector through_eigen(Vector x) {
  Eigen::Array<float, width, 1> values;
  x.store(values.data());
  if constexpr (Which == Function::log) values = values.log();
  if constexpr (Which == Function::tanh) values = values.tanh();
  return select(abs(x) >= 0.0F, Vector::load(values.data()), x);  // Eigen may clamp a NaN to a number
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::native

#if !defined(__clang__) && defined(EIGEN_VECTORIZE_AVX512)
#pragma GCC diagnostic pop
#endif
