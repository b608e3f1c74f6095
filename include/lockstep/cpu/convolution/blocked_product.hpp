// Runs a product on a team of threads: load blocks, multiply them point by point, store the result.
#pragma once

#include "lockstep/cpu/convolution/block_mover.hpp"
#include "lockstep/cpu/convolution/pass_kernel.hpp"
#include "lockstep/cpu/convolution/schedule.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Scratch holds the shared blocks of `left`, those of `right`, the copies of the result, and each worker's space.
class BlockedProduct {
 public:
  BlockedProduct(const Product& product, const Blocking& blocking)
      : schedule_(product, blocking),
        left_(product.left, schedule_.left),
        right_(product.right, schedule_.right),
        result_(product.result, schedule_.result) {}

  Index scratch_size(int workers) const { return worker_offset(workers); }

  void run(Threads& threads, const Tensors& tensors, float* scratch) const {
    const Schedule& s = schedule_;
    const Index tasks_at_once = s.concurrent_slices() * s.tasks_in_slice();
    for (Index first = 0; first < s.slices() * s.tasks_in_slice(); first += tasks_at_once) {
      if (s.slices_take_turns()) load_shared(threads, tensors, s.slice_of(first), scratch);
      threads.run(tasks_at_once, [&](Index index, int worker) {
        const Index copy = index / s.tasks_in_slice();
        float* result = copy == 0 ? tensors.result : scratch + copy_offset(copy);
        const Index task = first + index, following = first + std::min(index + 1, tasks_at_once - 1);
        for (Index n = 0, steps = s.steps_in(task); n < steps; ++n) {
          run_step({tensors.left, tensors.right, result}, s.step(task, n),
                   n + 1 < steps ? s.step(task, n + 1) : s.step(following, 0),
                   /*accumulate=*/first > 0, workspace(scratch, worker));
        }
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
  Index copy_offset(Index copy) const {
    return schedule_.shared_size() + (copy - 1) * odd_lines(result_.tiling.span());
  }
  Index worker_offset(int worker) const {
    return copy_offset(schedule_.concurrent_slices()) + worker * schedule_.worker_size();
  }

  Workspace workspace(float* scratch, int worker) const {
    float* left = scratch + worker_offset(worker);
    float* right = left + schedule_.own_left_size();
    float* result = right + schedule_.own_right_size();
    return {schedule_.share_left ? scratch : left,
            schedule_.share_right ? scratch + schedule_.shared_left_size() : right, result,
            result + result_.layout.size};
  }

  void load_shared(Threads& threads, const Tensors& tensors, Range slice, float* scratch) const {
    const Schedule& s = schedule_;
    for (const bool left : {true, false}) {
      if (!(left ? s.share_left : s.share_right)) continue;
      const BlockMover& mover = left ? left_ : right_;
      const BlockLayout& layout = mover.layout;
      const auto region_of = [&](Index block) {
        const Range depth = slice.piece(block % s.depth_blocks(), s.depth);
        return left ? mover.region(s.all_rows.piece(block / s.depth_blocks(), s.rows), depth)
                    : mover.region(depth, s.all_columns.piece(block / s.depth_blocks(), s.columns));
      };
      // A task loads a few of a block's tiles.
      const Range tiles = region_of(0).rows;
      const Index part_size =
          round_up(tiles.pieces(ceil_div(layout.size + 1, floats_in_task)), layout.transposed() ? panel : 1);
      const Index parts = tiles.pieces(part_size),
                  part_stride = part_size * (layout.transposed() ? 1 : layout.row_stride);
      const Index blocks = (left ? s.row_blocks() : s.column_blocks()) * s.depth_blocks();
      threads.run(blocks * parts, [&](Index task, int worker) {
        const Workspace space = workspace(scratch, worker);
        const Region whole = region_of(task / parts), part{whole.rows.piece(task % parts, part_size), whole.columns};
        if (part.rows.empty() || part.columns.empty()) return;
        float* block = (left ? space.left : space.right) + task / parts * layout.size;
        mover.load(left ? tensors.left : tensors.right, part, block + task % parts * part_stride, space.staging);
      });
    }
  }

  void run_step(const Tensors& tensors, const Step& now, const Step& next, bool accumulate,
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
         .left_turned = left_.turned,
         .points = volume(result_.transform.points()),
         .rows = now.rows.size(),
         .panels = now.columns.pieces(panel),
         .depth = now.depth.size(),
         .accumulate = !now.starts_sum || (accumulate && result_.layout.in_place())},
        queue);

    if (now.ends_sum) result_.store(space.result, result, tensors.result, accumulate, space.staging);
  }

  /// Leaves out what the micro-kernel passes over once and in place, which the processor streams well by itself.
  void queue_prefetches(PrefetchQueue& queue, const Tensors& tensors, const Step& now, const Step& next) const {
    if (now.ends_sum && !result_.layout.in_place())
      queue.add(result_.tiling, tensors.result, result_.region(now.rows, now.columns));
    if (next.loads_left && !(left_.layout.in_place() && schedule_.columns <= panel))
      queue.add(left_.tiling, tensors.left, left_.region(next.rows, next.depth));
    if (next.loads_right && !right_.layout.in_place())
      queue.add(right_.tiling, tensors.right, right_.region(next.depth, next.columns));
  }

  void add_copies(Threads& threads, float* result, const float* scratch) const {
    const Index copies = schedule_.concurrent_slices();
    for_each_piece(
        threads, result_.tiling.span(), round_up(ceil_div(4 * floats_in_task, copies), cache_line), [&](Range part) {
          for (Index copy = 1; copy < copies; ++copy) {
            put(scratch + copy_offset(copy) + part.begin, result + part.begin, part.size(), /*accumulate=*/true);
          }
        });
  }

  Schedule schedule_;
  BlockMover left_, right_, result_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
