// Sums a dense tensor over any of its axes, or takes its maximum, in an order that depends on the extents alone.
#pragma once

#include <vector>

#include "lockstep/core/buffer.hpp"
#include "lockstep/core/tensor_layout.hpp"
#include "lockstep/ops/row_passes.hpp"

namespace lockstep {

namespace bodies {
/// Takes [outer][length][inner] to [outer][parts][inner]. Each part is `span` entries of the middle axis, or the rest.
struct ReductionStage {
  Index outer, length, inner, span;

  constexpr Index parts() const { return ceil_div(length, span); }
  constexpr Index results() const { return outer * parts() * inner; }
  /// The entries of part number `line % parts()`, and where its first lies.
  constexpr int count(Index line) const {
    return static_cast<int>(span == length ? span : std::min(span, length - line % parts() * span));
  }
  constexpr Index start(Index line) const {
    return (span == length ? line * span : line / parts() * length + line % parts() * span) * inner;
  }
};

template <class LaneType, class From, class To, class Real, bool TakesLargest>
struct ReduceLines {
  using Lanes = LaneType;

  static constexpr ops::Fold fold() { return {TakesLargest}; }

  ReductionStage stage;
  Real factor;
  const From* from;
  To* to;
};

/// For an `inner` of 1, as a body of `for_each_row`.
template <class Lines>
struct ReduceRows : Lines {
  static constexpr int passes = 1;

  static constexpr bool takes_largest(int /*pass*/) { return Lines::fold().takes_largest; }
  constexpr int length(Index row) const { return this->stage.count(row); }
  constexpr auto term(int /*pass*/, Index row, int first, int count, const auto& /*found*/) const {
    return Lines::Lanes::load(this->from + this->stage.start(row) + first, count);
  }
  constexpr void finish(Index row, const auto& found) const {
    this->to[row] = static_cast<std::remove_pointer_t<decltype(this->to)>>(found[0] * this->factor);
  }
};

/// An item is up to `Registers` along the inner axis.
template <class Lines, int Registers, class Lanes = typename Lines::Lanes, class Value = typename Lanes::Value>
struct ReduceColumns : Lines {
  static constexpr int width = Registers * Lanes::width;

  constexpr void operator()(Index item) const {
    const Index inner = this->stage.inner, pieces = ceil_div(inner, width), line = item / pieces,
                first = item % pieces * width;
    const auto columns = static_cast<int>(std::min(Index{width}, inner - first));
    const auto for_each_register = [columns](auto visit) {
      int k = 0;
      for (; k + Lanes::width <= columns; k += Lanes::width) visit(k, int{Lanes::width});
      if (k < columns) visit(k, columns - k);
    };
    const auto* source = this->from + this->stage.start(line) + first;
    Array<Value, Registers> totals;
    for_each_register([&](int k, int count) { totals[k / Lanes::width] = Lanes::load(source + k, count); });
    const ops::Fold fold = Lines::fold();
    const auto add = [&](int entries, auto term) {
      for_each_register([&](int k, int count) {
        const auto load = [&](int entry) { return Lanes::load(source + entry * inner + k, count); };
        totals[k / Lanes::width] = fold(totals[k / Lanes::width], term(load));
      });
      source += entries * inner;
    };
    int left = this->stage.count(line) - 1;
    for (; left >= 4; left -= 4)
      add(4, [&](auto load) { return fold(fold(load(1), load(2)), fold(load(3), load(4))); });
    for (; left > 0; --left) add(1, [](auto load) { return load(1); });
    for_each_register([&](int k, int count) {
      Lanes::store(this->to + line * inner + first + k, totals[k / Lanes::width] * Value(this->factor), count);
    });
  }
};
}  // namespace bodies

/// Long axes take several stages, which keeps rounding small and gives every thread work.
template <class B>
class AxisReduction {
  using Stored = typename B::Activation;
  using Real = typename B::Real;
  using Lanes = typename B::Lanes;

 public:
  /// `kept` has the rank of `extents`, and a 1 for each axis to reduce. The result is multiplied by `factor`.
  AxisReduction(Dims extents, const Dims& kept, ops::Fold fold = {false}, double factor = 1)
      : fold_(fold), factor_(static_cast<Real>(factor)) {
    for (int first = 0, end = 0; first < extents.rank();) {
      if (extents[first] == kept[first]) {
        ++first;
        continue;
      }
      bodies::ReductionStage stage{1, 1, 1, 1};
      for (end = first; end < extents.rank() && kept[end] == 1; ++end) stage.length *= std::exchange(extents[end], 1);
      for (int axis = 0; axis < extents.rank(); ++axis) (axis < first ? stage.outer : stage.inner) *= extents[axis];
      stage.span = ceil_div(stage.length, ceil_div(stage.length, stage.inner == 1 ? longest_row : longest_column));
      extents[first] = stage.parts();
      stages_.push_back(stage);
    }
    if (stages_.empty()) stages_.push_back({1, 1, extents.size(), 1});
    for (std::size_t s = 0; s + 1 < stages_.size(); ++s)
      offsets_.push_back(scratch_.take(bytes_of<Real>(stages_[s].results())));
  }

  Index scratch_bytes() const { return scratch_.bytes(); }

  void operator()(B& backend, const Stored* from, Stored* to, std::byte* scratch) const {
    const std::size_t last = stages_.size() - 1;
    if (last == 0) return run(backend, 0, from, to);
    const auto partial = [&](std::size_t s) { return as<Real>(scratch, offsets_[s]); };
    run(backend, 0, from, partial(0));
    for (std::size_t s = 1; s < last; ++s) run<Real>(backend, s, partial(s - 1), partial(s));
    run<Real>(backend, last, partial(last - 1), to);
  }

 private:
  static constexpr Index longest_row = 4096, longest_column = 128;

  template <class From, class To>
  void run(B& backend, std::size_t s, const From* from, To* to) const {
    fold_.takes_largest ? run_with<true>(backend, s, from, to) : run_with<false>(backend, s, from, to);
  }

  template <bool TakesLargest, class From, class To>
  void run_with(B& backend, std::size_t s, const From* from, To* to) const {
    using Lines = bodies::ReduceLines<Lanes, From, To, Real, TakesLargest>;
    using Columns = bodies::ReduceColumns<Lines, B::tile_registers>;
    const bodies::ReductionStage& stage = stages_[s];
    const Lines lines{stage, s + 1 == stages_.size() ? factor_ : 1, from, to};
    if (stage.inner == 1) return backend.for_each_row(stage.results(), stage.span, bodies::ReduceRows<Lines>{lines});
    backend.for_each(stage.outer * stage.parts() * ceil_div(stage.inner, Columns::width), Columns{lines},
                     stage.span * ceil_div(std::min(stage.inner, Index{Columns::width}), Lanes::width));
  }

  ops::Fold fold_;
  Real factor_;
  std::vector<bodies::ReductionStage> stages_;
  Partition scratch_;
  std::vector<Index> offsets_;
};

/// The gradient of a tensor that was broadcast: written in full to scratch memory, then summed over the copies.
template <class B>
class BroadcastGradient {
  using Stored = typename B::Activation;

 public:
  /// `own` counts rows first, as `full` does. With `is_given`, the full gradient lies elsewhere already.
  BroadcastGradient(const Dims& full, Dims own, Partition& scratch, bool is_given = false) {
    if (own.size() == full.size()) return;
    while (own.rank() < full.rank()) own = own.with_axis(1, 1);
    sum_.emplace(full, own);
    full_ = scratch.take(is_given ? 0 : bytes_of<Stored>(full.size()));
    partials_ = scratch.take(sum_->scratch_bytes());
  }

  bool is_needed() const { return sum_.has_value(); }

  /// Where to write the full gradient.
  Stored* target(Stored* gradient, std::byte* scratch) const {
    return gradient && sum_ ? as<Stored>(scratch, full_) : gradient;
  }

  void finish(B& backend, const Stored* full, Stored* gradient, std::byte* scratch) const {
    if (gradient && sum_) (*sum_)(backend, full, gradient, scratch + partials_);
  }

 private:
  std::optional<AxisReduction<B>> sum_;
  Index full_ = 0, partials_ = 0;
};

}  // namespace lockstep
