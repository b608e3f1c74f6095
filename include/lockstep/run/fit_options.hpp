// What `Trainer::fit` takes and gives.
#pragma once

#include <atomic>
#include <cstdio>
#include <filesystem>

#include "lockstep/run/evaluation.hpp"

namespace lockstep {

class Callback;

struct CheckpointOptions {
  int keep = 3;  ///< the newest ones, beside the best; with 0 there are none, and the run cannot resume
  /// With neither of these, one is taken every 30 seconds, or more rarely if that would take over 1% of the time.
  Index every_steps = 0;
  double every_seconds = 0;
};

struct FitOptions {
  Index epochs = 10;
  Index batch = 16;              ///< over all replicas and processes
  std::filesystem::path out{};   ///< the run's folder, from which it resumes; empty for no files
  Index max_steps = 0;           ///< if above 0, the run has at most so many
  Index test_windows = 5;        ///< for `Videos`: clips from each held-out video
  Index frames = 16;             ///< for `Videos`: of a clip, if the network leaves that `Dynamic`
  std::FILE* progress = stderr;  ///< null for silence
  bool tensorboard = true;
  CheckpointOptions checkpoints{};
  std::vector<Callback*> callbacks{};       ///< of your own; see run/callback.hpp
  const std::atomic<bool>* stop = nullptr;  ///< once this is true in any process, the run saves and returns
  double warm_up = 0;  ///< without a schedule: the share of the steps over which the rate rises, before the cosine
};

struct FitResult {
  Index steps = 0;        ///< like `seconds`, it includes what came before a resume
  double loss = 0;        ///< the last epoch's mean
  double seconds = 0;     ///< without the final scoring
  Evaluation held_out{};  ///< the test set, or else the validation set; of no samples if there is neither
  bool stopped = false;   ///< it was asked to stop early, so it wrote a checkpoint but no model, and scored nothing
  std::vector<std::string> damaged{};  ///< why each checkpoint that it passed over could not be read
};

}  // namespace lockstep
