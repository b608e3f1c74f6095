// Scaled dot-product attention: softmax(scale * Q K' + bias) V.
#pragma once

#include "lockstep/ops/matmul.hpp"

namespace lockstep {

struct AttentionOptions {
  /// If above 0, inputs and result are [tokens][heads * width], as dense layers give and take them.
  int heads = 0;
  bool causal = false;  ///< query i sees keys 0 to i
  double scale = 0;     ///< of the dot products; 0 for one over the root of the width
};

namespace ops {

/// The last two axes are [tokens][width], and any before them broadcast. An input after the values is a bias, which
/// broadcasts to [heads][queries][keys]. A query whose keys are all masked gives zeros.
struct Attention : AttentionOptions {
  static constexpr std::string_view name = "Attention";
  static constexpr bool takes_views = true;
  enum Role { query, key, value };

  /// How many inputs hold the three roles. With fewer than three, the last holds the rest side by side in its last
  /// axis, as one dense layer makes them.
  int sources = 3;

  constexpr int source_of(int role) const { return std::min(role, sources - 1); }
  constexpr int roles_in(int source) const { return source == sources - 1 ? 4 - sources : 1; }

  /// One role's part of its input, as [...][tokens][width], with an axis for the heads.
  constexpr TensorLayout part(TensorLayout input, int role) const {
    const Index width = input.extents.channels() / roles_in(source_of(role));
    return split_heads(input.sliced(input.rank() - 1, (role - source_of(role)) * width, width));
  }

  constexpr TensorLayout split_heads(TensorLayout whole) const {
    if (heads == 0) return whole;
    const int last = whole.rank() - 1;
    whole.extents[last] /= heads;
    return {whole.extents.with_axis(last - 1, heads),
            whole.strides.with_axis(last - 1, whole.extents[last] * whole.strides[last]), whole.offset};
  }

  constexpr Dims declare(Declaration& declaration) const {
    Array<Dims, 3> parts{{Dims{}, Dims{}, Dims{}}};
    Dims shape;
    for (int role = 0; role < 3; ++role) {
      const Dims& input = declaration.inputs[source_of(role)];
      const Index roles = roles_in(source_of(role)), channels = input.channels();
      if (!declaration.require(input.rank() >= 2, problem::wrong_number_of_axes)) return {};
      declaration.require(heads >= 0, problem::sizes_must_be_positive);
      declaration.require(channels == Dynamic || channels % (roles * std::max(heads, 1)) == 0,
                          problem::heads_must_divide_the_width);
      parts[role] = Dims{input[input.rank() - 2], channels == Dynamic ? Index{Dynamic} : channels / roles};
      shape = broadcast(declaration, shape, input.without_back().without_back());
    }
    declaration.require(Dims{parts[query][1]}.agrees_with({parts[key][1]}), problem::queries_and_keys_differ_in_width);
    declaration.require(Dims{parts[key][0]}.agrees_with({parts[value][0]}), problem::keys_and_values_differ_in_number);
    if (declaration.input_count > sources) {
      Dims scores = shape;
      if (heads > 0) scores.push_back(heads);
      scores.push_back(parts[query][0]), scores.push_back(parts[key][0]);
      declaration.require(scores.agrees_with(broadcast(declaration, scores, declaration.inputs[sources])),
                          problem::shapes_do_not_broadcast);
    }
    shape.push_back(parts[query][0]), shape.push_back(parts[value][1]);
    return shape;
  }
};

/// Where the matrices of one attention lie. Every layout has the same axes before its last two.
struct AttentionLayout {
  Array<TensorLayout, 3> inputs{}, gradients{};  ///< by role; a gradient's last axis is dense
  TensorLayout output{};                         ///< and its gradient
  TensorLayout bias{};                           ///< of rank 0 if there is none; its gradient is dense
  TensorLayout key_elements{};                   ///< the keys' layout if stored densely; `padding` takes offsets in it
  PaddedAxis padding{};
  bool causal = false;
  double scale = 1;

  constexpr Index matrices() const { return output.extents.without_back().positions(); }
  constexpr Index queries() const { return output.extents[output.rank() - 2]; }
  constexpr Index keys() const { return inputs[Attention::key].extents[output.rank() - 2]; }
  constexpr Index width() const { return inputs[Attention::key].extents.channels(); }
  constexpr Index value_width() const { return output.extents.channels(); }
  constexpr Dims scores() const { return output.extents.with_channels(keys()); }
  constexpr bool has_bias() const { return bias.rank() > 0; }

  constexpr bool is_padding(const StepState& step, Index matrix, Index key) const {
    return padding &&
           padding.is_padding(step, key_elements.matrix_offset(matrix) + key * key_elements.strides[output.rank() - 2]);
  }
};

}  // namespace ops
}  // namespace lockstep
