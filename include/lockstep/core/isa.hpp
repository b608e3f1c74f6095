// Names the instruction set that this unit is compiled for.
// CPU kernels live in an inline namespace of that name, so that units built with different flags share none of them.
#pragma once

#if defined(__CUDACC__)  // nvcc switches Eigen's vector code off
#define LOCKSTEP_ISA nvcc_host
#elif defined(__AVX512F__)
#define LOCKSTEP_ISA avx512
#elif defined(__AVX2__) && defined(__FMA__)
#define LOCKSTEP_ISA avx2
#elif defined(__AVX__)
#define LOCKSTEP_ISA avx
#elif defined(__ARM_NEON)
#define LOCKSTEP_ISA neon
#else
#define LOCKSTEP_ISA baseline
#endif
