// Wrappers that say more about a batch of sequences. They go wherever the batch itself goes.
#pragma once

#include <span>
#include <vector>

#include "lockstep/core/shape.hpp"

namespace lockstep {

/// A batch whose samples fill only `lengths` entries of their first axis: `net(Padded{words, lengths})`.
template <class Batch>
struct Padded {
  using value_type = typename Batch::value_type;
  using StaticShape = typename Batch::StaticShape;

  const Batch& batch;
  std::span<const Index> lengths;
};
template <class Batch, class Lengths>
Padded(const Batch&, const Lengths&) -> Padded<Batch>;

/// What a network's LSTMs remember of each sample. A new one is all zeros.
struct StreamState {
  Index batch = 0;
  std::vector<float> values{};
};

/// A batch that continues the sequences of the last call with the same state: `net(Streamed{frames, state})`.
template <class Batch>
struct Streamed {
  using value_type = typename Batch::value_type;
  using StaticShape = typename Batch::StaticShape;

  const Batch& batch;
  StreamState& state;
};
template <class Batch>
Streamed(const Batch&, StreamState&) -> Streamed<Batch>;

}  // namespace lockstep
