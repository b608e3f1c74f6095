// The CPU's own kernels for pools, upsampling and matrix products, built once for all programs.
#include "lockstep/cpu/device-inl.hpp"
#include "lockstep/cpu/matrix_product-inl.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {
template void multiply_matrices(Threads&, const ops::MatrixProduct&, const float*, const float*, float*, float*);
}
