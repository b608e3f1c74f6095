// Runs a product on a team of threads: load blocks, multiply them point by point, store the result.
#pragma once

#include "lockstep/cpu/convolution/block_mover.hpp"
#include "lockstep/cpu/convolution/loop_nest.hpp"
#include "lockstep/cpu/convolution/pass_kernel.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Scratch holds the shared blocks of `left`, those of `right`, the copies of the result, and each worker's space.
class BlockedProduct {
 public:
  BlockedProduct(const Product& product, const Blocking& blocking)
      : nest_(product, blocking),
        left_(product.left, nest_.left),
        right_(product.right, nest_.right),
        result_(product.result, nest_.result) {}

  Index scratch_size(int workers) const { return worker_offset(workers); }
  Index kept_size() const { return nest_.kept_size(); }

  void keep(Threads& threads, const float* tensor, float* kept, float* scratch) const {
    load_shared(threads, {.left = tensor, .right = tensor, .kept = kept}, nest_.all_depth, scratch, /*kept=*/true);
  }

  void run(Threads& threads, const Tensors& tensors, float* scratch) const {
    const LoopNest& s = nest_;
    const Index tasks_at_once = s.concurrent_slices() * s.tasks_in_slice();
    for (Index first = 0; first < s.slices() * s.tasks_in_slice(); first += tasks_at_once) {
      if (s.slices_take_turns()) load_shared(threads, tensors, s.slice_of(first), scratch, /*kept=*/false);
      threads.run(tasks_at_once, [&](Index index, int worker) {
        const Index copy = index / s.tasks_in_slice();
        Tensors own = tensors;
        if (copy > 0) own.result = scratch + copy_offset(copy);
        own.accumulate = copy == 0 && (tensors.accumulate || first > 0);
        const Index following = std::min(index + 1, tasks_at_once - 1);
        run_task(own, first + index, first + following, workspace(scratch, tensors.kept, worker));
      });
    }
    if (s.concurrent_slices() > 1) add_copies(threads, tensors.result, scratch);
  }

 private:
  /// Where one worker finds its blocks. Those of a shared operand follow each other.
  struct Workspace {
    float *left, *right, *result, *staging;
  };

  /// Copy 0 is the result itself.
  Index copy_offset(Index copy) const { return nest_.shared_size() + (copy - 1) * odd_lines(result_.tiling.span()); }
  Index worker_offset(int worker) const {
    return copy_offset(nest_.concurrent_slices()) + worker * nest_.worker_size();
  }

  Workspace workspace(float* scratch, float* kept, int worker) const {
    float* left = scratch + worker_offset(worker);
    float* right = left + nest_.own_left_size();
    float* result = right + nest_.own_right_size();
    return {left_.kept         ? kept
            : nest_.share_left ? scratch
                               : left,
            right_.kept         ? kept
            : nest_.share_right ? scratch + nest_.shared_left_size()
                                : right,
            result, result + result_.layout.size};
  }

  void load_shared(Threads& threads, const Tensors& tensors, Range slice, float* scratch, bool kept) const {
    const LoopNest& s = nest_;
    const Workspace shared = workspace(scratch, tensors.kept, 0);
    const Index depths = s.depth_blocks();
    if (s.share_left && left_.kept == kept) {
      load_blocks(threads, left_, tensors.left, shared.left, s.row_blocks() * depths, scratch, [&](Index block) {
        return left_.region(s.all_rows.piece(block / depths, s.rows), slice.piece(block % depths, s.depth));
      });
    }
    if (s.share_right && right_.kept == kept) {
      load_blocks(threads, right_, tensors.right, shared.right, s.column_blocks() * depths, scratch, [&](Index block) {
        return right_.region(slice.piece(block % depths, s.depth), s.all_columns.piece(block / depths, s.columns));
      });
    }
  }

  /// Each task loads a few of the tiles of one block. The first block is as large as any.
  void load_blocks(Threads& threads, const BlockMover& mover, const float* tensor, float* blocks, Index count,
                   float* scratch, auto region_of) const {
    const BlockLayout& layout = mover.layout;
    if (layout.in_place()) return;
    const Range most_tiles = region_of(0).rows;
    const Index share = most_tiles.pieces(ceil_div(layout.size, floats_in_task));
    const Index tiles = layout.transposed() ? round_up(share, panel) : share, parts = most_tiles.pieces(tiles);
    const Index part_stride = layout.transposed() ? tiles : tiles * layout.row_stride;
    threads.run(count * parts, [&](Index task, int worker) {
      const Index block = task / parts, part = task % parts;
      Region region = region_of(block);
      region.rows = region.rows.piece(part, tiles);
      if (region.rows.empty() || region.columns.empty()) return;
      mover.load(tensor, region, blocks + block * layout.size + part * part_stride,
                 workspace(scratch, nullptr, worker).staging);
    });
  }

  /// `following` is the task that this worker is likely to take next.
  void run_task(const Tensors& tensors, Index task, Index following, const Workspace& space) const {
    const Index iterations = nest_.iterations_in(task);
    Iteration now = nest_.iteration(task, 0);
    for (Index n = 1; n <= iterations; ++n) {
      const Iteration next = n < iterations ? nest_.iteration(task, n) : nest_.iteration(following, 0);
      run_iteration(tensors, now, next, space);
      now = next;
    }
  }

  void run_iteration(const Tensors& tensors, const Iteration& now, const Iteration& next,
                     const Workspace& space) const {
    const Region left = left_.region(now.rows, now.depth), right = right_.region(now.depth, now.columns);
    const Region result = result_.region(now.rows, now.columns);
    if (now.loads_left) left_.load(tensors.left, left, space.left, space.staging);
    if (now.loads_right) right_.load(tensors.right, right, space.right, space.staging);

    PrefetchQueue queue;
    queue_prefetches(queue, tensors, now, next);
    multiply(
        {.left = left_.block<const float>(tensors.left, left, space.left + now.left_block * left_.layout.size),
         .right = right_.block<const float>(tensors.right, right, space.right + now.right_block * right_.layout.size),
         .result = result_.block(tensors.result, result, space.result),
         .left_transposed = left_.transposed,
         .points = volume(result_.transform.points()),
         .rows = now.rows.size(),
         .columns = result_.layout.in_place() || right_.layout.in_place() ? now.columns.size()
                                                                          : round_up(now.columns.size(), Vector::width),
         .depth = now.depth.size(),
         .accumulate = !now.starts_sum || (tensors.accumulate && result_.layout.in_place()),
         .next_left = next.left_block == now.left_block ? nullptr : space.left + next.left_block * left_.layout.size,
         .next_right =
             next.right_block == now.right_block ? nullptr : space.right + next.right_block * right_.layout.size},
        queue);

    if (now.ends_sum) result_.store(space.result, result, tensors.result, tensors.accumulate, space.staging);
    if (tensors.finish && now.depth.end == nest_.all_depth.end) result_.finish(tensors.finish, result, tensors.result);
  }

  void queue_prefetches(PrefetchQueue& queue, const Tensors& tensors, const Iteration& now,
                        const Iteration& next) const {
    // The processor needs no help with what the micro-kernel passes over once, in place.
    const bool left_streams = left_.layout.in_place() && nest_.columns <= panel && !left_.transposed;
    if (now.ends_sum && !result_.layout.in_place()) {
      queue.add(result_.tiling, tensors.result, result_.region(now.rows, now.columns));
    }
    if (now.ends_sum && tensors.finish.addend) {
      queue.add(result_.tiling, tensors.finish.addend, result_.region(now.rows, now.columns));
    }
    if (next.loads_left && !left_streams) queue.add(left_.tiling, tensors.left, left_.region(next.rows, next.depth));
    if (next.loads_right && (!right_.layout.in_place() || LoopNest::is_narrow(right_))) {
      queue.add(right_.tiling, tensors.right, right_.region(next.depth, next.columns));
    }
  }

  void add_copies(Threads& threads, float* result, const float* scratch) const {
    const Index copies = nest_.concurrent_slices();
    const Index length = round_up(ceil_div(4 * floats_in_task, copies), cache_line);
    for_each_piece(threads, result_.tiling.span(), length, [&](Range part) {
      for (Index copy = 1; copy < copies; ++copy) {
        put(scratch + copy_offset(copy) + part.begin, result + part.begin, part.size(), /*accumulate=*/true);
      }
    });
  }

  LoopNest nest_;
  BlockMover left_, right_, result_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
