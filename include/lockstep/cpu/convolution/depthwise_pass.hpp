// A pass of a convolution that keeps its channels apart. There is no matrix to multiply, so vectors run across groups.
#pragma once

#include "lockstep/cpu/convolution/depthwise_boxes.hpp"
#include "lockstep/cpu/convolution/pass_kernel.hpp"
#include "lockstep/cpu/lanes.hpp"
#include "lockstep/ops/register_tile.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// A slab is one panel of channels. Filters, and sums of their gradient, lie as [slab][tap][panel].
class DepthwisePass final : public PassKernel {
  using Line = DepthwiseBoxes::Line;
  using Term = DepthwiseBoxes::Term;

 public:
  static bool suits(const ops::ConvolutionSizes& sizes) {
    return sizes.groups > 1 && sizes.groups == sizes.input_channels && sizes.groups == sizes.output_channels;
  }

  DepthwisePass(const ops::ConvolutionSizes& sizes, Pass pass, Use use)
      : PassKernel("depthwise"),
        boxes_(sizes.window, sizes.batch, sizes.groups, pass == Pass::input_gradient),
        pass_(pass),
        keeps_(use == Use::inference),
        channels_{0, sizes.groups},
        taps_(sizes.window.taps()),
        slabs_(channels_.pieces(panel)),
        groups_(pass == Pass::weight_gradient ? std::min(boxes_.count(), most_groups) : 1) {}

  Index scratch_size(int workers) const override { return groups_ * filters_size() + workers * worker_size(); }
  Index kept_size() const override { return keeps_ ? filters_size() : 0; }
  bool accumulates() const override { return pass_ == Pass::input_gradient; }

  void keep(Threads& threads, const float* weights, float* kept, float* /*scratch*/) const override {
    for_each_piece(threads, slabs_, ceil_div(floats_in_task / 4, taps_ * panel), [&](Range slabs) {
      std::fill(kept + slabs.begin * taps_ * panel, kept + slabs.end * taps_ * panel, 0.0F);
      for_each_weight(slabs, [&](Index own, Index place) { kept[place] = weights[own]; });
    });
  }

  void run(Threads& threads, const Tensors& tensors, float* scratch) const override {
    if (pass_ == Pass::weight_gradient) return correlate(threads, tensors, scratch);
    if (!keeps_) keep(threads, tensors.right, scratch, nullptr);
    const Index together = ceil_div(floats_in_task * 8, boxes_.most_targets() * (taps_ + 4) * panel);
    const Range all{0, boxes_.count() * slabs_};
    threads.run(all.pieces(together), [&](Index task, int worker) {
      for (Range items = all.piece(task, together); !items.empty(); ++items.begin)
        filter(items.begin / slabs_, items.begin % slabs_, tensors, keeps_ ? tensors.kept : scratch,
               room(scratch, worker));
    });
  }

 private:
  /// The boxes whose weight gradients one thread sums form a group. Their number fixes the order of the sums.
  static constexpr Index most_groups = 32;
  /// The extents of a register tile, in places along a line or in taps.
  static constexpr int most_places = 7, most_taps = 6;
  static_assert(most_places <= DepthwiseBoxes::overrun);

  Index filters_size() const { return slabs_ * taps_ * panel; }
  /// A packed box, then its targets.
  Index worker_size() const { return odd_lines(boxes_.packed_size() + (boxes_.most_targets() + most_places) * panel); }
  float* room(float* scratch, int worker) const { return scratch + groups_ * filters_size() + worker * worker_size(); }

  /// Calls `visit(index among the weights, index among the filters)`.
  void for_each_weight(Range slabs, auto visit) const {
    for (Index c = slabs.begin * panel; c < std::min(channels_.end, slabs.end * panel); ++c) {
      for (Index tap = 0; tap < taps_; ++tap) visit(c * taps_ + tap, (c / panel * taps_ + tap) * panel + c % panel);
    }
  }

  /// The forward pass, or the input gradient. Lines that follow each other in the tensor are finished together.
  void filter(Index box, Index slab, const Tensors& tensors, const float* filters, float* packed) const {
    static constexpr auto kernels = []<int... K>(std::integer_sequence<int, K...>) {
      return Array<decltype(&sum_line<1>), most_places>{{sum_line<K + 1>...}};
    }(std::make_integer_sequence<int, most_places>{});
    const Index longest = boxes_.longest_line();
    const auto kernel = kernels[ceil_div(longest, ceil_div(longest, most_places)) - 1];
    const Finish finish = tensors.accumulate ? Finish{.addend = tensors.result} : tensors.finish;
    float* sums = packed + boxes_.packed_size();
    Patch pending{0, boxes_.target_step(), 0, channels_.piece(slab, panel)};
    boxes_.pack_and_walk(box, slab * panel, tensors.left, packed, [&](const Line& line) {
      if (line.target != pending.offset + pending.count * pending.stride || pending.count >= most_pending) {
        if (pending.count > 0) finish.apply(sums, panel, tensors.result, pending);
        pending.offset = line.target, pending.count = 0;
      }
      kernel(line, filters + slab * taps_ * panel, sums + pending.count * panel);
      pending.count += line.count;
    });
    finish.apply(sums, panel, tensors.result, pending);
  }
  static constexpr Index most_pending = 48;

  /// The last tile may run past the line's end.
  template <int Places>
  [[gnu::flatten]] static void sum_line(const Line& line, const float* filter, float* sums) {
    for (Index done = 0; done < line.count; done += Places) {
      ops::RegisterTile<VectorLanes, panel_vectors, Places> tile;
      for (const Term& term : line.terms) {
        const float *source = line.source + done * panel + term.source, *weights = filter + term.weight;
        tile.for_each([&](Vector& sum, Index v, Index place) {
          sum = multiply_add(Vector::load(weights + v * Vector::width),
                             Vector::load(source + place * panel + v * Vector::width), sum);
        });
      }
      tile.for_each(
          [&](Vector& sum, Index v, Index place) { sum.store(sums + (done + place) * panel + v * Vector::width); });
    }
  }

  /// The weight gradient.
  void correlate(Threads& threads, const Tensors& tensors, float* scratch) const {
    const Index parts = std::min(slabs_, ceil_div(Index{8} * threads.count(), groups_));
    threads.run(groups_ * parts, [&](Index task, int worker) {
      const Index group = task / parts;
      const Range slabs{share_start(slabs_, task % parts, parts), share_start(slabs_, task % parts + 1, parts)};
      float* sums = scratch + group * filters_size();
      std::fill(sums + slabs.begin * taps_ * panel, sums + slabs.end * taps_ * panel, 0.0F);
      for (Index box = share_start(boxes_.count(), group, groups_);
           box < share_start(boxes_.count(), group + 1, groups_); ++box) {
        for (Index slab = slabs.begin; slab < slabs.end; ++slab)
          correlate(box, slab, tensors, sums + slab * taps_ * panel, room(scratch, worker));
      }
    });
    for_each_piece(threads, slabs_, ceil_div(floats_in_task, groups_ * taps_ * panel), [&](Range slabs) {
      float* total = scratch + slabs.begin * taps_ * panel;
      for (Index group = 1; group < groups_; ++group)
        put(total + group * filters_size(), total, slabs.size() * taps_ * panel, /*accumulate=*/true);
      for_each_weight(slabs, [&](Index own, Index place) { tensors.result[own] = scratch[place]; });
    });
  }

  [[gnu::flatten]] void correlate(Index box, Index slab, const Tensors& tensors, float* sums, float* packed) const {
    static constexpr auto kernels = []<int... K>(std::integer_sequence<int, K...>) {
      return Array<decltype(&add_products<1>), most_taps>{{add_products<K + 1>...}};
    }(std::make_integer_sequence<int, most_taps>{});
    float* gradients = packed + boxes_.packed_size();
    const Index count = channels_.piece(slab, panel).size(), step = boxes_.target_step();
    // A slab that is not whole reads on into the next position, in lanes that nobody uses.
    const Index safe_end = count == panel || step >= panel ? boxes_.longest_line() : 0;
    boxes_.pack_and_walk(box, slab * panel, tensors.right, packed, [&](const Line& line) {
      for (Index p = 0; p < line.count; ++p) {
        const float* from = tensors.left + line.target + p * step;
        if (count == panel || p + 1 < std::min(line.count, safe_end)) {
          for_each_vector(panel, [&](Index i) { Vector::load(from + i).store(gradients + p * panel + i); });
        } else {
          for_each_vector(panel, [&](Index i) {
            Vector::load(from + i, std::max<Index>(count - i, 0)).store(gradients + p * panel + i);
          });
        }
      }
      for (Index left = std::ssize(line.terms); left > 0;) {
        const Index some = left / 2 >= most_taps || left <= most_taps ? std::min<Index>(left, most_taps) : left / 2;
        kernels[some - 1](line, &line.terms.end()[-left], gradients, sums);
        left -= some;
      }
    });
  }

  template <int Taps>
  [[gnu::flatten]] static void add_products(const Line& line, const Term* terms, const float* gradients, float* sums) {
    ops::RegisterTile<VectorLanes, panel_vectors, Taps> tile;
    Array<const float*, Taps> sources{};
    ops::unrolled<Taps>([&](int t) { sources[t] = line.source + terms[t].source; });
    for (Index i = 0, end = line.count * panel; i < end; i += panel) {
      tile.for_each([&](Vector& sum, Index v, int t) {
        sum = multiply_add(Vector::load(gradients + i + v * Vector::width),
                           Vector::load(sources[t] + i + v * Vector::width), sum);
      });
    }
    tile.for_each([&](Vector& sum, Index v, int t) {
      float* total = sums + terms[t].weight + v * Vector::width;
      (Vector::load(total) + sum).store(total);
    });
  }

  DepthwiseBoxes boxes_;
  Pass pass_;
  bool keeps_;
  Range channels_;
  Index taps_, slabs_, groups_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
