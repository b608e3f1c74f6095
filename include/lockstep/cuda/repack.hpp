// Restates a convolution so that tensor cores take it: channels in multiples of 8, and enough of them.
//
// Channels are padded with zeros. A first layer, which has few channels and needs no input gradient, also has
// neighbouring positions folded into its channels: a stride becomes space-to-depth, so 10x10 at stride 4 over 3
// channels is 3x3 over 48, and a width is unfolded, so 3x3x3 over 3 is 3x3x1 over 9.
#pragma once

#include "lockstep/core/divisor.hpp"
#include "lockstep/cuda/pack.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cuda {

/// Whether cuBLASLt takes it. A pointwise convolution is a product too, but of a shape that cuDNN does better.
constexpr bool is_dense(const ops::ConvolutionSizes& sizes) {
  return sizes.is_matrix_product() && sizes.window.inputs() == 1;
}

/// Maps [rows][D][H][W][channels] to [packed_rows][D'][H'][W'][packed_channels]. Along each axis, packed position q
/// holds the `size` positions from `q * stride - before`, as `window` says. What has no source is zero.
struct Folding {
  ops::Window window{};
  int rows = 0, packed_rows = 0, channels = 0, packed_channels = 0;

  constexpr Index size() const { return rows * window.inputs() * channels; }
  constexpr Index packed_size() const { return packed_rows * window.outputs() * packed_channels; }
  constexpr bool is_identity() const {
    return rows == packed_rows && channels == packed_channels && std::ranges::all_of(window, [](const ops::Axis& axis) {
             return axis == ops::Axis{axis.input, axis.input};
           });
  }
};

struct Repacking {
  ops::ConvolutionSizes packed;
  Folding input, weights;

  Repacking(const ops::ConvolutionSizes& sizes, bool input_has_gradient) : packed(sizes) {
    constexpr Index enough_channels = 8;
    const bool plain = sizes.groups == 1 && !is_dense(sizes);
    const bool folds = plain && !input_has_gradient && sizes.input_channels < enough_channels;
    for (int a = 2; a >= 0; --a) {
      const ops::Axis& axis = sizes.window[a];
      int fold = 1;
      if (folds && axis.dilation == 1) fold = std::min(axis.stride, axis.size);
      if (folds && axis.dilation == 1 && axis.stride == 1 && packed.input_channels < enough_channels) fold = axis.size;
      const auto taps = static_cast<int>(ceil_div(axis.size, fold));
      input.window[a] = {axis.input, axis.input};
      weights.window[a] = ops::Axis{.input = axis.size, .output = taps, .size = fold, .stride = fold};
      if (fold == 1) continue;
      input.window[a] = {axis.input, axis.output + taps - 1, fold, axis.stride, 1, axis.before};
      packed.window[a] = ops::Axis{.input = input.window[a].output, .output = axis.output, .size = taps};
      packed.input_channels *= fold;
    }
    if (plain) {
      packed.input_channels = round_up(packed.input_channels, Pack::width);
      packed.output_channels = round_up(packed.output_channels, Pack::width);
    }
    input.rows = input.packed_rows = static_cast<int>(sizes.batch);
    input.channels = static_cast<int>(sizes.input_channels);
    input.packed_channels = static_cast<int>(packed.input_channels);
    weights.rows = static_cast<int>(sizes.output_channels);
    weights.packed_rows = static_cast<int>(packed.output_channels);
    weights.channels = static_cast<int>(sizes.input_channels / sizes.groups);
    weights.packed_channels = static_cast<int>(packed.input_channels / sizes.groups);
  }
};

/// Writes eight packed channels. A folded width and its channels are one run in the source.
template <class T>
class Fold {
 public:
  Fold(const Folding& folding, const T* from, T* to)
      : f_(folding),
        from_(from),
        to_(to),
        run_(f_.window[2].size * f_.channels),
        by_run_(run_),
        by_height_fold_(f_.window[1].size),
        by_packed_{{Divisor(f_.window[0].output), Divisor(f_.window[1].output), Divisor(f_.window[2].output)}} {}

  Index count() const { return f_.packed_size() / Pack::width; }

  constexpr void operator()(Index item) const {
    const ops::Axis &depth = f_.window[0], &height = f_.window[1], &width = f_.window[2];
    const int registers = f_.packed_channels / Pack::width;
    auto row = static_cast<int>(item / registers);
    int line = static_cast<int>(item - Index{row} * registers) * Pack::width;
    const int x = (by_packed_[2].peel(row) * width.stride - width.before) * f_.channels;
    const int y = by_packed_[1].peel(row), z = by_packed_[0].peel(row), line_size = width.input * f_.channels;
    int within = by_run_.peel(line);
    const auto find_line = [&]() -> const T* {
      int t = line;
      const int h = height.source(y, by_height_fold_.peel(t)), d = t < depth.size ? depth.source(z, t) : -1;
      if (row >= f_.rows || d < 0 || h < 0) return nullptr;
      return from_ + ((Index{row} * depth.input + d) * height.input + h) * line_size;
    };
    const T* source = find_line();
    Pack values;
    for (int k = 0; k < Pack::width; ++k, ++within) {
      if (within == run_) within = 0, ++line, source = find_line();
      const int i = x + within;
      values.lanes[k] = source && i >= 0 && i < line_size ? static_cast<float>(source[i]) : 0.0F;
    }
    PackLanes::store(to_ + item * Pack::width, values);
  }

 private:
  Folding f_;
  const T* from_;
  T* to_;
  int run_;
  Divisor by_run_, by_height_fold_;
  Array<Divisor, 3> by_packed_;
};

/// Reads one element back, where each lies in one packed place: a weight's gradient, or that of an unfolded input.
template <class T>
struct Unfold {
  Folding f;
  const T* from;
  T* to;

  constexpr void operator()(Index i) const {
    const Index position = i / f.channels, channel = i - position * f.channels;
    auto row = static_cast<int>(position);
    int place = 0, places = 1, fold = 0, folds = 1;
    for (int a = 2; a >= 0; --a) {
      const ops::Axis& axis = f.window[a];
      const int at = row % axis.input;
      row /= axis.input;
      place += at / axis.size * places, places *= axis.output;
      fold += at % axis.size * folds, folds *= axis.size;
    }
    to[i] = from[(Index{row} * places + place) * f.packed_channels + Index{fold} * f.channels + channel];
  }
};

}  // namespace lockstep::cuda
