// Sums over a sliding window that keeps the channels apart: average pools and upsampling.
// The positions are sorted into stretches that the padding and the stride treat alike, so no sum tests a border.
#pragma once

#include <span>
#include <vector>

#include "lockstep/cpu/convolution/pass_kernel.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// What the terms of an output's sum are divided by.
enum class Averaging { none, over_window, over_inputs };

/// Targets are the window's outputs and sources its inputs, or the reverse in a backward walk. Offsets are in floats.
class WindowWalk {
 public:
  struct Term {
    Index source;  ///< From the stretch's.
    int tap;
    float share;
    bool leads;  ///< No earlier target has read its source.
  };

  /// Some targets along the width, `target_step` apart, whose sources are `source_step` apart.
  struct Stretch {
    Index target, source, count;
    std::span<const Term> terms;
  };

  WindowWalk(const ops::Window& window, Index batch, Index channel_count, bool backward, Averaging averaging)
      : channels(channel_count),
        target_step(channels * (backward ? window[2].stride : 1)),
        source_step(channels * (backward ? 1 : window[2].stride)) {
    Index source_stride = channels;
    for (int a = 2; a >= 0; --a) {
      axes_[a] = sort_axis(window[a], backward, averaging, source_stride, a == 2 ? longest_stretch : 1);
      source_stride *= backward ? window[a].output : window[a].input;
    }
    sample_size_ = source_stride;
    stretches_ = {0, batch * std::ssize(axes_[0].pieces) * std::ssize(axes_[1].pieces) * std::ssize(axes_[2].pieces)};
    const Index work = batch * (backward ? window.inputs() : window.outputs()) * channels * (window.taps() + 4);
    task_length_ = stretches_.pieces(std::min(ceil_div(work, 2 * floats_in_task), most_tasks));
    for (const Kind& depth : axes_[0].kinds) {
      for (const Kind& height : axes_[1].kinds) {
        for (const Kind& width : axes_[2].kinds) {
          terms_.push_back(combine(combine(depth, height, window[1].size), width, window[2].size));
        }
      }
    }
  }

  const Index channels, target_step, source_step;

  Index tasks() const { return stretches_.pieces(task_length_); }

  void for_each_stretch(Index task, auto visit) const {
    const Range part = stretches_.piece(task, task_length_);
    for (Index number = part.begin; number < part.end; ++number) visit(stretch(number));
  }

  /// Sets a stretch's targets to the sums of `weight(term, channel) * source`. The last vector of channels and the
  /// last tile of positions overlap those before them.
  void sum(const Stretch& stretch, const float* source, float* target, auto weight) const {
    const bool tiles = stretch.count >= tile_positions && channels >= Vector::width;
    for (Index done = 0; done < stretch.count; done += tiles ? tile_positions : 1) {
      const Index position = tiles ? std::min(done, stretch.count - tile_positions) : done;
      const float* from = source + stretch.source + position * source_step;
      float* to = target + stretch.target + position * target_step;
      for (Index c = 0; c < channels; c += panel) {
        const Array<Index, panel_vectors> firsts{{vector_start(c), vector_start(c + Vector::width)}};
        tiles ? sum_tile<tile_positions>(stretch.terms, from, to, firsts, Vector::width, weight)
              : sum_tile<1>(stretch.terms, from, to, firsts, channels, weight);
      }
    }
  }

  /// Where the vector that holds the channels from `first` on begins.
  Index vector_start(Index first) const { return std::max<Index>(std::min(first, channels - Vector::width), 0); }

 private:
  static constexpr Index tile_positions = 4, longest_stretch = 64, most_tasks = 128;

  using Kind = std::vector<Term>;

  struct SortedAxis {
    struct Piece {
      Index first, count, source, kind;
    };
    std::vector<Kind> kinds{};
    std::vector<Piece> pieces{};
    Index extent = 0;
  };

  static SortedAxis sort_axis(const ops::Axis& axis, bool backward, Averaging averaging, Index stride, Index longest) {
    const int extent = backward ? axis.input : axis.output, period = backward ? axis.stride : 1;
    const auto share = [&](int output) {
      int count = averaging == Averaging::none ? 1 : axis.size;
      for (int tap = 0; averaging == Averaging::over_inputs && tap < axis.size; ++tap)
        count -= axis.source(output, tap) < 0;
      return 1.0F / static_cast<float>(count);
    };
    SortedAxis sorted{.extent = extent};
    for (int phase = 0; phase < period; ++phase) {
      for (int position = phase; position < extent; position += period) {
        const Index source = (backward ? position / period : position * axis.stride) * stride;
        Kind kind;
        for (int tap = 0; tap < axis.size; ++tap) {
          const int other = backward ? axis.reader(position, tap) : axis.source(position, tap);
          const bool leads = (backward ? tap : axis.size - 1 - tap) < axis.stride;
          if (other >= 0) kind.push_back({other * stride - source, tap, share(backward ? other : position), leads});
        }
        const auto alike = [](const Term& a, const Term& b) { return a.tap == b.tap && a.share == b.share; };
        const bool fresh = position == phase || !std::ranges::equal(kind, sorted.kinds.back(), alike);
        if (fresh) sorted.kinds.push_back(std::move(kind));
        if (fresh || sorted.pieces.back().count == longest) {
          sorted.pieces.push_back({position, 0, source, std::ssize(sorted.kinds) - 1});
        }
        ++sorted.pieces.back().count;
      }
    }
    return sorted;
  }

  static Kind combine(const Kind& outer, const Kind& inner, int inner_size) {
    Kind both;
    for (const Term& a : outer) {
      for (const Term& b : inner)
        both.push_back({a.source + b.source, a.tap * inner_size + b.tap, a.share * b.share, a.leads && b.leads});
    }
    return both;
  }

  Stretch stretch(Index number) const {
    Array<const SortedAxis::Piece*, 3> pieces;
    for (int a = 2; a >= 0; --a) {
      const Index count = std::ssize(axes_[a].pieces);
      pieces[a] = axes_[a].pieces.data() + std::exchange(number, number / count) % count;
    }
    Index target = number, source = number * sample_size_, kind = 0;
    for (int a = 0; a < 3; ++a) {
      target = target * axes_[a].extent + pieces[a]->first;
      source += pieces[a]->source;
      kind = kind * std::ssize(axes_[a].kinds) + pieces[a]->kind;
    }
    return {target * channels, source, pieces[2]->count, terms_.data()[kind]};
  }

  template <Index Positions>
  [[gnu::always_inline]] void sum_tile(std::span<const Term> terms, const float* from, float* to,
                                       const Array<Index, panel_vectors>& firsts, Index lanes, auto weight) const {
    Vector sums[Positions][panel_vectors] = {};
    for (const Term& term : terms) {
      if (Positions > 1 && term.leads) {  // These strides are too short-lived for the processor to foresee.
        LOCKSTEP_UNROLL
        for (Index p = Positions; p < 2 * Positions; ++p)
          __builtin_prefetch(from + term.source + p * source_step + firsts[0]);
      }
      LOCKSTEP_UNROLL
      for (int i = 0; i < panel_vectors; ++i) {
        const Vector factor = weight(term, firsts[i]);
        LOCKSTEP_UNROLL
        for (Index p = 0; p < Positions; ++p) {
          sums[p][i] =
              multiply_add(Vector::load(from + term.source + p * source_step + firsts[i], lanes), factor, sums[p][i]);
        }
      }
    }
    LOCKSTEP_UNROLL
    for (Index p = 0; p < Positions; ++p) {
      LOCKSTEP_UNROLL
      for (int i = 0; i < panel_vectors; ++i) sums[p][i].store(to + p * target_step + firsts[i], lanes);
    }
  }

  Array<SortedAxis, 3> axes_;
  std::vector<Kind> terms_;  // for each kind of depth, height and width
  Range stretches_;
  Index sample_size_ = 0, task_length_ = 1;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
