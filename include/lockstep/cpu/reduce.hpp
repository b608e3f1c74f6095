// Runs a pass over positions and channels on the CPU, and adds up its sums in an order fixed by the sizes alone.
#pragma once

#include "lockstep/core/buffer.hpp"
#include "lockstep/cpu/lanes.hpp"
#include "lockstep/cpu/threads.hpp"
#include "lockstep/ops/lanes.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// A task takes a run of positions and a slab of channels, whose constants and sums stay in the first-level cache.
class Reduction {
 public:
  Reduction(int positions, int channels)
      : positions_(positions), channels_(channels), runs_(static_cast<int>(run_count(positions, channels))) {}

  /// Enough for this many positions, or fewer.
  static Index bytes(int positions, int channels) {
    return bytes_of<float>(2 * run_count(positions, channels) * channels);
  }

  template <class Body>
  void run(Threads& threads, const Body& body, float* partials) const {
    constexpr int slab = slab_registers * Body::Lanes::width;
    const Index slabs = ceil_div(channels_, slab);
    threads.run(runs_ * slabs, [&](Index task, int /*worker*/) {
      run_task(body, task / slabs, static_cast<int>(task % slabs) * slab, partials);
    });
    if constexpr (ops::Summing<Body>) {
      if (!body.wants_sums()) return;
      threads.run(slabs, [&](Index task, int /*worker*/) {
        for (Index channel = task * slab; channel < std::min<Index>(channels_, (task + 1) * slab); ++channel) {
          double first = 0, second = 0;
          for (Index run = 0; run < runs_; ++run) {
            first += partials[2 * run * channels_ + channel];
            second += partials[(2 * run + 1) * channels_ + channel];
          }
          body.finish(static_cast<int>(channel), first, second);
        }
      });
    }
  }

 private:
  static constexpr int slab_registers = 64;
  static constexpr Index max_runs = 256, smallest_run = 4096;  // in elements

  static Index run_count(int positions, int channels) {
    return std::min({ceil_div(Index{positions} * channels, smallest_run), ceil_div(positions, 8), max_runs});
  }

  template <class Body>
  [[gnu::flatten]] void run_task(const Body& shared, Index run, int first, float* partials) const {
    using Lanes = typename Body::Lanes;
    Body body = shared;  // a copy, so that the compiler knows that no store changes it
    const int count = std::min(slab_registers, static_cast<int>(ceil_div(channels_ - first, Lanes::width)));
    Array<decltype(body.prepare(0)), slab_registers> constants;
    for (int r = 0; r < count; ++r) constants[r] = body.prepare(first + r * Lanes::width);
    Array<Array<double, slab_registers * Lanes::width>, 2> totals{};
    Array<ops::Sums<typename Lanes::Value>, slab_registers> sums;

    const auto end = static_cast<int>(positions_ * (run + 1) / runs_);
    for (auto position = static_cast<int>(positions_ * run / runs_); position < end;) {
      const int stop = position + std::min(int{ops::terms_per_float_sum}, end - position);
      if constexpr (requires { requires Body::has_any_activation; }) {
        body.after.specialise_smooth(
            [&](auto known) { body.after = known, visit(body, position, stop, constants, sums, count); });
      } else {
        visit(body, position, stop, constants, sums, count);
      }
      position = stop;
      for (int r = 0; ops::Summing<Body> && r < count; ++r) {
        add<Lanes>(&totals[0][r * Lanes::width], sums[r].first);
        add<Lanes>(&totals[1][r * Lanes::width], sums[r].second);
        sums[r] = {};
      }
    }
    for (int k = 0; ops::Summing<Body> && k < 2; ++k) {
      const int own = std::min(count * Lanes::width, channels_ - first);
      for (int c = 0; c < own; ++c) partials[(2 * run + k) * channels_ + first + c] = static_cast<float>(totals[k][c]);
    }
  }

  template <class Body>
  static void visit(const Body& body, int begin, int end, const auto& constants, auto& sums, int count) {
    for (int position = begin; position < end; ++position) {
      const auto place = body.locate(position);
      for (int r = 0; r < count; ++r) {
        auto own = sums[r];
        body(constants[r], place, own);
        if constexpr (ops::Summing<Body>) sums[r] = own;
      }
    }
  }

  template <class Lanes>
  static void add(double* totals, typename Lanes::Value value) {
    Array<float, Lanes::width> lanes;
    Lanes::store(lanes.data(), value);
    for (int k = 0; k < Lanes::width; ++k) totals[k] += lanes[k];
  }

  int positions_, channels_, runs_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
