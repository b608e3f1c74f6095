// The layers for sequences of words or frames.
#pragma once

#include "lockstep/layers/options.hpp"

namespace lockstep {

/// Gives each entry of `Ids` a learned vector. `Dynamic` entries are the network's `vocabulary`.
template <int Entries, int Width, class... Options>
struct Embedding {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(detail::with_options<Options...>(
                              lowering, ops::Embedding{Entries == Dynamic ? lowering.vocabulary() : Entries, Width}),
                          x);
  }
};

/// Takes [time][features] and gives [time][Units], or [Units] with `LastState`. It stops at a `Padded` sample's length,
/// and starts from zero unless the batch is `Streamed`.
template <int Units, class... Options>
struct LSTM {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const auto recurrence = detail::with_options<Options...>(lowering, ops::LstmRecurrence{.units = Units});
    lowering.require(x.shape.rank() == 2, problem::wrong_number_of_axes);
    lowering.require(Units > 0, problem::sizes_must_be_positive);
    const bool standard = recurrence.initializer.kind == Initializer::Kind::standard;
    ops::Convolution projection{.sizes = {.output_channels = Index{ops::gate_count} * Units},
                                .initializer = recurrence.initializer,
                                .fan_in = standard ? Units : 0,
                                .weight_name = recurrence.second_bias ? "weight_ih_l0" : "input.weight",
                                .bias_name = recurrence.second_bias ? "bias_ih_l0" : "input.bias"};
    return lowering.apply(recurrence, lowering.apply(projection, x));
  }
};

}  // namespace lockstep
