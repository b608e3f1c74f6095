// Which GPU to use, in what precision, and how it meets the host's own work.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <driver_types.h>

#include <cstdlib>
#include <filesystem>

#include "lockstep/ops/window.hpp"

namespace lockstep {

// The type of activations and of the weights that multiply them. Master weights, gradients of parameters, statistics
// and sums are float32 in all three.

/// Needs compute capability 8.0.
struct Bfloat16 {
  using Stored = __nv_bfloat16;
  static constexpr float loss_scale = 1;
};

/// True float32, without TF32.
struct Float32 {
  using Stored = float;
  static constexpr float loss_scale = 1;
};

/// For older cards. The loss is scaled; a step that overflows is skipped and halves the scale.
struct Float16 {
  using Stored = __half;
  static constexpr float loss_scale = 4096;
};

/// How a batch in the memory of the trainer's own GPU is read. One on another GPU is always copied.
enum class Reading {
  in_place,   ///< the host's stream waits for the whole step
  from_copy,  ///< the host's stream waits only for the copy
};

namespace cuda {

inline std::filesystem::path default_cache_folder() {
  const char *cache = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
  if (cache && *cache != 0) return std::filesystem::path(cache) / "lockstep";
  return home && *home != 0 ? std::filesystem::path(home) / ".cache" / "lockstep" : "";
}

struct DriverOptions {
  int index = 0;
  bool deterministic = false;
  std::filesystem::path cache_folder{};
  cudaStream_t stream = nullptr;
  Reading reading = Reading::in_place;
  bool needs_bfloat16 = false;
};

/// In bytes, of what cuDNN and cuBLASLt are given: a variable in a 16-bit type has no more.
inline constexpr int tensor_alignment = 128;

using ops::Pass;

}  // namespace cuda
}  // namespace lockstep
