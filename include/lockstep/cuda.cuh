// Training and inference on NVIDIA GPUs. Compile with nvcc, `-std=c++20 --expt-relaxed-constexpr`. It needs no Eigen.
#pragma once

#include "lockstep/cuda/device.cuh"
#include "lockstep/cuda/nccl_all_reduce.cuh"
#include "lockstep/models/models.hpp"
#include "lockstep/parallel/parallel.hpp"
#include "lockstep/train/trainer.hpp"
