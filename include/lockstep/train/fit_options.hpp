// What `Trainer::fit` takes and gives.
#pragma once

#include <cstdio>
#include <filesystem>

#include "lockstep/train/evaluation.hpp"

namespace lockstep {

struct FitOptions {
  Index epochs = 10;
  Index batch = 16;              ///< over all replicas and processes
  std::filesystem::path out{};   ///< the run's folder; empty for no files
  Index max_steps = 0;           ///< if above 0, the run has at most so many
  Index test_windows = 5;        ///< for `Videos`: clips from each held-out video
  Index frames = 16;             ///< for `Videos`: of a clip, if the network leaves that `Dynamic`
  std::FILE* progress = stderr;  ///< null for silence
};

struct FitResult {
  Index steps = 0;
  double loss = 0;  ///< the last epoch's mean
  double seconds = 0;
  Evaluation held_out{};  ///< the test set, or else the validation set; of no samples if there is neither
  bool stopped = false;   ///< it was asked to stop early, so it wrote a checkpoint but no model, and scored nothing
};

}  // namespace lockstep
