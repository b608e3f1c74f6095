// The thread pool, and the functions of vectors that come from Eigen.
#include "lockstep/core/thread_pool-inl.hpp"
#include "lockstep/cpu/vector_maths.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::native {
template Vector through_eigen<Function::log>(Vector);
template Vector through_eigen<Function::tanh>(Vector);
}
