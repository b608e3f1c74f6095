// Cuts a depthwise pass into boxes of positions and slabs of channels, and packs what each one reads.
//
// Targets are the window's outputs and sources its inputs, or the reverse for the input gradient. A packed box is
// [depth][height][width][slab], with zeros for the padding of the width, and with that axis sorted by the phase of the
// stride. Whatever the stride and dilation, a tap is then one offset, and neighbouring targets read neighbouring
// places.
#pragma once

#include <span>
#include <vector>

#include "lockstep/cpu/convolution/block.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class DepthwiseBoxes {
 public:
  /// One tap of the filter: where it reads, and its number times `panel`. Offsets are in floats.
  struct Term {
    int source, weight;
  };

  /// Targets along the width that have the same terms. They lie `target_step()` apart, and their sources `panel` apart.
  struct Line {
    Index target, count;
    const float* source;
    std::span<const Term> terms;
  };

  DepthwiseBoxes(const ops::Window& window, Index batch, Index channels, bool backward)
      : batch_(batch), channels_(channels) {
    for (int a = 0; a < 3; ++a) axes_[a] = Axis(window[a], backward);
    axes_[2].length = ceil_div(axes_[2].units, ceil_div(axes_[2].units, widest_box));
    while (packed_size() > cached_floats && axes_[0].length * axes_[1].length > 1) {
      Axis& longer = axes_[axes_[0].length > axes_[1].length ? 0 : 1];
      longer.length = std::min(longer.length - 1, ceil_div(longer.units, ceil_div(longer.units, longer.length) + 1));
    }
    for (int a = 0; a < 3; ++a) axes_[a].sort(window[a], backward, /*padded=*/a == 2);
    for (const Kind& depth : axes_[0].kinds) {
      for (const Kind& height : axes_[1].kinds) {
        for (const Kind& width : axes_[2].kinds) terms_.push_back(combine(window, depth, height, width));
      }
    }
  }

  Index count() const { return batch_ * axes_[0].boxes() * axes_[1].boxes() * axes_[2].boxes(); }
  Index target_step() const { return axes_[2].target_step * channels_; }
  Index longest_line() const { return axes_[2].length; }
  Index most_targets() const { return axes_[0].most_targets() * axes_[1].most_targets() * axes_[2].most_targets(); }
  /// A kernel may read up to `overrun` places past a line's end.
  Index packed_size() const { return axes_[0].reach() * plane_size() + overrun * panel; }
  static constexpr Index overrun = 8;

  /// Packs the slab of channels from `first` on, and then calls `visit(line)` for each line of the box.
  void pack_and_walk(Index number, Index first, const float* tensor, float* packed, auto visit) const {
    const Box box = locate(number);
    pack(box, first, tensor, packed);
    const auto& [depth, height, width] = static_cast<const std::array<Axis, 3>&>(axes_);
    const Range planes = depth.targets_of(box.units[0]), rows = height.targets_of(box.units[1]);
    for (Index z = planes.begin; z < planes.end; ++z) {
      for (Index y = rows.begin; y < rows.end; ++y) {
        const auto [plane, plane_kind] = depth.places.data()[z];
        const auto [row, row_kind] = height.places.data()[y];
        const float* source = packed + plane * plane_size() + row * row_size();
        const Index start = ((box.sample * depth.targets + z) * height.targets + y) * width.targets;
        const auto* terms =
            terms_.data() + (plane_kind * std::ssize(height.kinds) + row_kind) * std::ssize(width.kinds);
        for (Index phase = 0; phase < width.target_step; ++phase) {
          const Index x = box.units[2].begin * width.target_step + phase;
          const Index count =
              box.units[2].size() - (phase + (box.units[2].end - 1) * width.target_step >= width.targets);
          if (count > 0)
            visit(Line{(start + x) * channels_ + first, count, source, terms[width.places.data()[x].kind]});
        }
      }
    }
  }

 private:
  static constexpr Index widest_box = 64, cached_floats = 32 << 10;

  struct Tap {
    Index number, shift;
    bool operator==(const Tap&) const = default;
  };
  using Kind = std::vector<Tap>;

  /// A unit is `target_step` neighbouring targets. Unit u reads the sources `u * source_step + lowest + shift`.
  struct Axis {
    struct Place {
      Index source, kind;  // in the target's own box
    };

    Index targets = 0, sources = 0, target_step = 1, source_step = 1, units = 0, lowest = 0, span = 0;
    Index length = 0;  // of a box, in units
    std::vector<Kind> kinds{};
    std::vector<Place> places{};  // for each target

    Axis() = default;
    Axis(const ops::Axis& axis, bool backward)
        : targets(backward ? axis.input : axis.output),
          sources(backward ? axis.output : axis.input),
          target_step(backward ? axis.stride : 1),
          source_step(backward ? 1 : axis.stride),
          units(ceil_div(targets, target_step)),
          lowest(backward ? -ceil_div(std::max(axis.reach() - 1 - axis.before, 0), axis.stride) : -axis.before),
          span(backward ? ceil_div(axis.before, axis.stride) + 1 - lowest : axis.reach()),
          length(units) {}

    Index boxes() const { return ceil_div(units, length); }
    Index reach() const { return (length - 1) * source_step + span; }
    Index most_targets() const { return length * target_step; }
    Range targets_of(Range some) const { return {some.begin * target_step, std::min(targets, some.end * target_step)}; }
    Range sources_of(Range some) const {
      return {some.begin * source_step + lowest, (some.end - 1) * source_step + lowest + span};
    }

    /// Finds each target's taps. Those in the padding are left out, unless the box is `padded`.
    void sort(const ops::Axis& axis, bool backward, bool padded) {
      for (Index target = 0; target < targets; ++target) {
        const Index unit = target / target_step;
        Kind kind;
        for (Index tap = 0; tap < axis.size; ++tap) {
          const Index moved = backward ? target + axis.before - tap * axis.dilation
                                       : target * axis.stride - axis.before + tap * axis.dilation;
          const Index source = moved / target_step;
          if (moved % target_step != 0 || !(padded || Range{0, sources}.contains(source))) continue;
          kind.push_back({tap, source - unit * source_step - lowest});
        }
        const Index known = std::ranges::find(kinds, kind) - kinds.begin();
        if (known == std::ssize(kinds)) kinds.push_back(std::move(kind));
        places.push_back({unit % length * source_step, known});
      }
    }
  };

  struct Box {
    Index sample = 0;
    Array<Range, 3> units{};
  };

  Index phase_size() const { return ceil_div(axes_[2].reach(), axes_[2].source_step) * panel; }
  Index row_size() const { return axes_[2].source_step * phase_size(); }
  Index plane_size() const { return axes_[1].reach() * row_size(); }

  std::vector<Term> combine(const ops::Window& window, const Kind& depth, const Kind& height, const Kind& width) const {
    std::vector<Term> terms;
    const Index step = axes_[2].source_step;
    for (const Tap& z : depth) {
      for (const Tap& y : height) {
        for (const Tap& x : width) {
          const Index source =
              z.shift * plane_size() + y.shift * row_size() + x.shift % step * phase_size() + x.shift / step * panel;
          const Index tap = (z.number * window[1].size + y.number) * window[2].size + x.number;
          terms.push_back({static_cast<int>(source), static_cast<int>(tap * panel)});
        }
      }
    }
    return terms;
  }

  Box locate(Index number) const {
    Box box;
    for (int a = 2; a >= 0; number /= axes_[a--].boxes())
      box.units[a] = Range{0, axes_[a].units}.piece(number % axes_[a].boxes(), axes_[a].length);
    box.sample = number;
    return box;
  }

  [[gnu::flatten]] void pack(const Box& box, Index first, const float* tensor, float* packed) const {
    const Range planes = axes_[0].sources_of(box.units[0]), rows = axes_[1].sources_of(box.units[1]);
    const Range columns = axes_[2].sources_of(box.units[2]);
    const Range real_planes = planes.overlap({0, axes_[0].sources}), real_rows = rows.overlap({0, axes_[1].sources});
    const Index width = axes_[2].sources, step = axes_[2].source_step, channels = channels_;
    const Index size = batch_ * axes_[0].sources * axes_[1].sources * width * channels;
    const Index phase_size = this->phase_size(), row_size = this->row_size(), plane_size = this->plane_size();
    for (Index z = real_planes.begin; z < real_planes.end; ++z) {
      for (Index y = real_rows.begin; y < real_rows.end; ++y) {
        const Index start = ((box.sample * axes_[0].sources + z) * axes_[1].sources + y) * width * channels + first;
        // Whether whole panels can be read without passing the tensor's end. The extra lanes are discarded.
        const bool may_overrun = start + (width - 1) * channels + panel <= size;
        for (Index phase = 0; phase < step; ++phase) {
          float* to = packed + (z - planes.begin) * plane_size + (y - rows.begin) * row_size + phase * phase_size;
          for (Index x = columns.begin + phase; x < columns.end; x += step, to += panel) {
            if (x < 0 || x >= width) {
              for_each_vector(panel, [&](Index i) { Vector{}.store(to + i); });
            } else if (const float* from = tensor + start + x * channels; may_overrun) [[likely]] {
              __builtin_prefetch(from + 2 * panel - 1, 0, 2);  // the next slab
              for_each_vector(panel, [&](Index i) { Vector::load(from + i).store(to + i); });
            } else {
              std::copy_n(from, std::min(panel, channels - first), to);
            }
          }
        }
      }
    }
  }

  Index batch_, channels_;
  Array<Axis, 3> axes_{};
  std::vector<std::vector<Term>> terms_;  // for each kind of depth, height and width
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
