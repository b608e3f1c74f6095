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
inline constexpr Problem ids_and_embedding_go_together{
    "Embedding and one_hot take integers, and nothing else takes Ids"};
inline constexpr Problem too_many_inputs{"a network has at most eight inputs"};
inline constexpr Problem too_many_outputs{"a network has at most eight outputs"};
inline constexpr Problem too_many_axes{"a value has at most eight axes"};
inline constexpr Problem wrong_number_of_values{"it is given another number of values than it takes"};
inline constexpr Problem has_variables_so_give_it_a_name{"it has variables, so give it a name: layer<\"name\", L>(x)"};
inline constexpr Problem name_is_shared_with_other_variables{"a layer of the same name has other variables"};
inline constexpr Problem only_a_loss_can_use_it{"only a loss can use it"};
inline constexpr Problem a_loss_cannot_have_variables{"a loss cannot have variables: make them the network's"};
inline constexpr Problem shapes_do_not_broadcast{"the shapes do not broadcast"};
inline constexpr Problem inner_extents_differ{"the columns of the first are not the rows of the second"};
inline constexpr Problem heads_must_divide_the_width{"the heads must divide the width"};
inline constexpr Problem queries_and_keys_differ_in_width{"the queries and keys differ in width"};
inline constexpr Problem keys_and_values_differ_in_number{"there must be one value for each key"};
inline constexpr Problem no_such_axis{"it has no such axis"};
inline constexpr Problem must_name_each_axis_once{"each axis must be named once"};
inline constexpr Problem slice_is_empty_or_out_of_range{"the slice is empty or out of range"};
inline constexpr Problem number_of_elements_differs{"the new shape has another number of elements"};
inline constexpr Problem wrong_number_of_axes{"it has the wrong number of axes"};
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
