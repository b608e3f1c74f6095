// Layers that arrange other layers, and the network's inputs.
#pragma once

#include <tuple>

#include "lockstep/layers/options.hpp"

namespace lockstep {

/// One sample's extents, channels last. It takes floats or 8-bit pixels. A network gets several from branches that
/// each begin with one, or from several in a row, which become the arguments of the `forward` after them.
template <int... Extents>
struct Input {
  static constexpr bool takes_no_position = true;
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.input(x, {Extents...}, ops::Element::real);
  }
};

/// An input of `int`s, such as words, for the `Embedding` that follows it.
template <int... Extents>
struct Ids {
  static constexpr bool takes_no_position = true;

  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.input(x, {Extents...}, ops::Element::id);
  }
};

template <class... Layers>
struct Sequential {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.template children<Layers...>(x);
  }
};

using Identity = Sequential<>;

/// A sequence whose layers are numbered as if they stood directly in the container around it.
template <class... Layers>
struct Splice : Sequential<Layers...> {
  static constexpr bool takes_no_position = true;
};

/// A sequence of `Count` copies, each with its own variables.
template <int Count, class Inner>
struct Repeat {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.template copies<Inner>(Count, x);
  }
};

/// `Main(x) + Shortcut(x)`. `Main` stands in the residual's position; `Shortcut` follows `Main`'s children.
template <class Main, class Shortcut = Identity>
struct Residual {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const graph::Value main = lowering.template inside<Main>(x);
    return lowering.apply(ops::residual_sum, main, lowering.template child<Shortcut>(x));
  }
};

/// Gives each branch the same input, and joins their channels.
template <class... Paths>
struct Concat {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const std::array<graph::Value, sizeof...(Paths)> outputs{lowering.template child<Paths>(x)...};
    return lowering.apply_to(ops::Concatenate{}, outputs, graph::rows_of(outputs));
  }
};

/// Gives each branch the same input, and passes on all their outputs: to a `forward`, or as the network's.
template <class... Paths>
struct Branches {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.tuple(std::array<graph::Value, sizeof...(Paths)>{lowering.template child<Paths>(x)...});
  }
};

/// Applies a layer to each entry of the first axis, with the same variables.
template <class Inner>
struct TimeDistributed {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    const graph::Value first = lowering.member(x, 0);
    const graph::Value frames = lowering.map(x, [&](const graph::Value& clip) {
      if (!lowering.require(clip.shape.rank() > 1, problem::wrong_number_of_axes)) return clip;
      lowering.require(Dims{clip.shape[0]}.agrees_with({first.shape[0]}) && clip.batched == first.batched,
                       problem::branches_differ_in_shape);
      return clip.reshaped(clip.shape.without_front(), clip.folded.with_axis(clip.folded.rank(), clip.shape[0]));
    });
    return lowering.map(lowering.template inside<Inner>(frames), [&](const graph::Value& frame) {
      return frame.reshaped(frame.shape.with_front(first.shape[0]), first.folded);
    });
  }
};

/// Keeps only a layer's input for the backward pass, and runs the layer again there. The results have the same bits.
template <class Inner>
struct Recompute {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.template recomputed<Inner>(x);
  }
};

/// Keeps a layer's variables, running statistics included, as they are, and runs it as in inference.
template <class Inner>
struct Frozen {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.template frozen<Inner>(x);
  }
};

/// Replaces a layer's position by a name. A leading '/' drops the names of the containers around it too.
template <Name Text, class Inner>
struct Named {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.template named<Inner>(detail::Stored<Text>::name.view(), x);
  }
};

}  // namespace lockstep
