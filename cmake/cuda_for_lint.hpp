// Declares what only a CUDA compiler provides, so that clang-tidy can read CUDA units as C++.
#pragma once

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

// NOLINTBEGIN: the names are CUDA's
#define __launch_bounds__(...)
void __syncthreads();
template <class Grid>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, void (*)(Grid));
template <class Grid>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int*, void (*)(Grid), int, int);
// NOLINTEND
