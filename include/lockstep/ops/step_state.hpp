// What changes from one run of a network to the next: the caller's batches, and the place in training.
#pragma once

#include "lockstep/core/pixels.hpp"
#include "lockstep/core/random.hpp"

namespace lockstep::ops {

/// The most inputs, outputs and losses of a whole network. A single operation has no such limit.
inline constexpr int max_inputs = 8, max_outputs = 8, max_losses = 8;

/// One of the caller's batches, where the device can read it.
struct InputSource {
  const void* data = nullptr;
  bool is_bytes = false;
  const Affine* normalisation = nullptr;  ///< null for the default
  Index run = 0;                          ///< consecutive elements that share their channels' Affines
  const Index* lengths = nullptr;         ///< of each sample along its first axis; null if none is padded
};

/// It lies in the device's memory, so a recorded step can be replayed.
struct StepState {
  Array<InputSource, max_inputs + max_losses> inputs{};  ///< the network's, then each loss's targets
  Random random{};                                       ///< keyed by seed and step
  Index first_sample = 0;                                ///< of this replica, in the whole batch
  Index whole_batch = 0;                                 ///< samples over all replicas
  Index period_samples = 0;                              ///< and over all steps since the last update
  double metric_share = 1;   ///< this replica's part of the whole batch; 0 if it has no sample and runs a blank one
  double share = 1;          ///< what its gradients count for: the same, unless replicas update on their own
  double rate_factor = 1;    ///< the schedule's
  float* carried = nullptr;  ///< each sample's state, if the batch is `Streamed`
  void* report = nullptr;    ///< where the host reads the step's outcome
};

/// An axis of a value along which a sample may end early. It is told by its stride, so it outlives a reshape.
struct PaddedAxis {
  int input = -1;  ///< the network's input that has the lengths; -1 if nothing is padded
  Index stride = 1, extent = 1, sample_size = 1;
  Index extra = 0;  ///< steps that were put before the input's own

  constexpr explicit operator bool() const { return input >= 0; }
  constexpr Index length(const StepState& step, Index sample) const {
    return extra + step.inputs[input].lengths[sample];
  }
  /// `element` counts through the whole batch.
  constexpr bool is_padding(const StepState& step, Index element) const {
    return input >= 0 && element / stride % extent >= length(step, element / sample_size);
  }
  /// How many of a batch's `elements` are not padding.
  constexpr Index count_real(const StepState& step, Index elements) const {
    if (input < 0) return elements;
    Index steps = 0;
    for (Index sample = 0; sample < elements / sample_size; ++sample) steps += length(step, sample);
    return steps * (sample_size / extent);
  }
  /// The same axis if `size` neighbouring elements count as one.
  constexpr PaddedAxis in_units_of(Index size) const {
    return input < 0 ? *this : PaddedAxis{input, stride / size, extent, sample_size / size, extra};
  }
};

}  // namespace lockstep::ops
