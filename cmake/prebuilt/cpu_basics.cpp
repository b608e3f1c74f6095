// What the CPU back end takes from Eigen: the thread pool, and functions of vectors.
#include "lockstep/cpu/thread_pool.hpp"
#include "lockstep/cpu/vector_maths.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::native {
template Vector through_eigen<Function::exp>(Vector);
template Vector through_eigen<Function::log>(Vector);
template Vector through_eigen<Function::tanh>(Vector);
}
