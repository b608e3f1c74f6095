// Runs `fit` as the flags say, lets a signal stop it, and reports how it went.
#pragma once

#include "failure.hpp"
#include "flags.hpp"
#include "lockstep/io/text.hpp"
#include "lockstep/train/fit.hpp"
#include "stop_signals.hpp"

namespace example {

/// `data` is a `Task` or `Videos`. The flags override the epochs, batch and steps of `options`, and choose its folder
/// if it has none. If the result is `stopped`, a signal came: there is no model, and `main` should return
/// `exit_status(true)`.
FitResult fit(auto& trainer, auto& data, const Flags& flags, std::string_view name, FitOptions options) {
  options.epochs = flags.epochs.value_or(options.epochs);
  options.batch = flags.batch.value_or(options.batch);
  options.max_steps = flags.max_steps;
  if (options.out.empty()) options.out = flags.out_folder(name);
  const StopSignals signals;
  options.stop = &StopSignals::arrived;
  FitResult result = trainer.fit(data, options);
  if (const Evaluation& scores = result.held_out; scores.samples > 0) {
    say(fmt::format("held-out accuracy {:.3f} on {} samples", scores.accuracy, scores.samples));
  }
  const std::string folder = printable(options.out.string());
  say(result.stopped ? "stopped and saved: the same command goes on, given --out " +
                           (flags.out.empty() ? folder : printable(flags.out.string()))
                     : "the model is in " + folder);
  return result;
}

/// What a trainer's `main` returns: 128 plus the signal if one stopped the run, as shells report it.
inline int exit_status(bool stopped) {
  flush_output();
  const int signal = StopSignals::last;  // 0 in a process whose job was stopped through another one
  return stopped ? 128 + (signal > 0 ? signal : SIGTERM) : 0;
}

}  // namespace example
