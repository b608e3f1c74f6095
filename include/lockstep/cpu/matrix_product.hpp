// Batched matrix products of operands with any strides.
#pragma once

#include "lockstep/core/buffer.hpp"
#include "lockstep/core/prebuilt.hpp"
#include "lockstep/cpu/threads.hpp"
#include "lockstep/ops/matmul.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// Each worker packs a block of the right operand with at most these extents, which stays in its level-2 cache.
inline constexpr Index packed_depth = 256, packed_columns = 256;

/// `scratch` has room for one such block for each thread. The result's bits do not depend on their number.
template <class Float>
void multiply_matrices(Threads& threads, const ops::MatrixProduct& product, const Float* left, const Float* right,
                       Float* result, Float* scratch);

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/cpu/matrix_product-inl.hpp"
#endif
