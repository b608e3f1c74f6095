// Which GPU to use, and in what precision.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdlib>
#include <filesystem>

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
  bool needs_bfloat16 = false;
};

enum class Pass { forward, input_gradient, weight_gradient };

}  // namespace cuda
}  // namespace lockstep
