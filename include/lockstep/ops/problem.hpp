// The ways in which a layer can refuse its input. Their names appear in compile errors, their texts at run time.
#pragma once

namespace lockstep {

/// Define more of these, as `inline constexpr` variables, for layers of your own.
struct Problem {
  const char* text;
};

namespace problem {
inline constexpr Problem no_input_comes_before_it{"no Input comes before it"};
inline constexpr Problem input_must_come_first{"an Input must come first in its branch"};
inline constexpr Problem ids_and_embedding_go_together{"an Embedding takes Ids, and nothing else does"};
inline constexpr Problem too_many_inputs{"there are at most four inputs"};
inline constexpr Problem wrong_number_of_axes{"it has the wrong number of axes"};
inline constexpr Problem needs_one_axis_so_flatten_first{"it needs one axis: flatten or pool first"};
inline constexpr Problem sizes_must_be_positive{"sizes must be positive"};
inline constexpr Problem needs_static_extents{"these extents cannot be Dynamic"};
inline constexpr Problem window_is_larger_than_input{"the window is larger than the padded input"};
inline constexpr Problem must_name_same_valid_or_pad{"with this stride it must name Same, Valid or Pad"};
inline constexpr Problem padding_exceeds_half_the_window{"the padding exceeds half the window"};
inline constexpr Problem groups_must_divide_channels{"the groups must divide the input and output channels"};
inline constexpr Problem branches_differ_in_shape{"the branches differ in shape"};
inline constexpr Problem option_does_not_apply{"one of its options does not apply to it"};
inline constexpr Problem option_needs_one_value_per_axis{"an option needs one value, or one for each axis"};
inline constexpr Problem rate_must_be_from_zero_to_below_one{"the rate must be at least 0 and below 1"};
}  // namespace problem

}  // namespace lockstep
