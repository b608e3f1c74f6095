// Runs a product on a team of threads: load blocks, multiply them point by point, store the result.
#pragma once

#include "lockstep/cpu/convolution/blocking.hpp"
#include "lockstep/cpu/threads.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

struct Tensors {
  const float* left;
  const float* right;
  float* result;
};

/// Scratch holds the shared blocks of `left`, those of `right`, the copies of the result, and each worker's space.
class BlockedProduct {
 public:
  BlockedProduct(const Product& product, const Blocking& blocking)
      : product_(product),
        schedule_(product, blocking),
        copy_size_(round_up(product.result.operand.tiling().span(), cache_line)) {}

  Index scratch_size(int workers) const { return workers_offset() + workers * schedule_.worker_size(); }

  void run(Threads& threads, const Tensors& tensors, float* scratch) const {
    const Index tasks = schedule_.tasks_in_slice(), concurrent = schedule_.concurrent_slices();
    for (Index turn = 0; turn < schedule_.slices(); turn += concurrent) {
      if (schedule_.slices_take_turns()) load_shared(threads, tensors, slice(turn), scratch);
      threads.run(concurrent * tasks, [&](Index task, int worker) {
        const Index copy = task / tasks;
        float* result = copy == 0 ? tensors.result : result_copy(scratch, copy);
        run_task({tensors.left, tensors.right, result}, task % tasks, slice(turn + copy), /*accumulate=*/turn > 0,
                 workspace(scratch, worker));
      });
    }
    if (concurrent > 1) add_copies(threads, tensors.result, scratch);
  }

 private:
  /// Where one worker finds its blocks. Those of a shared operand follow the first.
  struct Workspace {
    float *left, *right, *result, *staging;
  };

  Range slice(Index index) const { return schedule_.all_depth.piece(index, schedule_.slice); }

  Index copies_offset() const { return schedule_.shared_left_size() + schedule_.shared_right_size(); }
  Index workers_offset() const { return copies_offset() + (schedule_.concurrent_slices() - 1) * copy_size_; }
  float* result_copy(float* scratch, Index copy) const { return scratch + copies_offset() + (copy - 1) * copy_size_; }

  Workspace workspace(float* scratch, int worker) const {
    float* left = scratch + workers_offset() + worker * schedule_.worker_size();
    float* right = left + schedule_.own_left_size();
    float* result = right + schedule_.own_right_size();
    return {schedule_.share_left ? scratch : left,
            schedule_.share_right ? scratch + schedule_.shared_left_size() : right, result,
            result + schedule_.result.size};
  }

  static Region region(const Product::Side& side, Range first, Range second) {
    return side.turned ? Region{second, first} : Region{first, second};
  }

  template <class Float>
  static Block<Float> block(const BlockLayout& layout, Float* tensor, const Region& region, Float* buffer) {
    if (layout.in_place) buffer = tensor + region.rows.begin * layout.row_stride + region.columns.begin;
    return {buffer, layout.row_stride, layout.point_stride};
  }

  /// Loads the tiling's rows `part` of a region into the region's block.
  static void load(const Product::Side& side, const BlockLayout& layout, const float* tensor, const Region& region,
                   Range part, float* buffer, float* staging) {
    if (layout.in_place || part.empty()) return;
    const Index skipped = (part.begin - region.rows.begin) * (layout.transposed ? 1 : layout.row_stride);
    const auto load = layout.transposed ? &Operand::load_transposed : &Operand::load;
    (side.operand.*load)(tensor, {part, region.columns}, {buffer + skipped, layout.row_stride, layout.point_stride},
                         staging);
  }

  void load_shared(Threads& threads, const Tensors& tensors, Range slice, float* scratch) const {
    constexpr Index floats_in_task = 1 << 15;
    for (const bool left : {true, false}) {
      if (!(left ? schedule_.share_left : schedule_.share_right)) continue;
      const Product::Side& side = left ? product_.left : product_.right;
      const BlockLayout& layout = left ? schedule_.left : schedule_.right;
      const auto region_of = [&](Index index) {
        const Range depth = slice.piece(index % schedule_.depth_blocks(), schedule_.depth);
        index /= schedule_.depth_blocks();
        return left ? region(side, schedule_.all_rows.piece(index, schedule_.rows), depth)
                    : region(side, depth, schedule_.all_columns.piece(index, schedule_.columns));
      };
      const Index blocks = (left ? schedule_.row_blocks() : schedule_.column_blocks()) * schedule_.depth_blocks();
      const Range rows = region_of(0).rows;
      const Index part_rows = round_up(rows.pieces(layout.size / floats_in_task + 1), layout.transposed ? panel : 1);
      const Index parts = rows.pieces(part_rows);
      threads.run(blocks * parts, [&](Index task, int worker) {
        const Workspace space = workspace(scratch, worker);
        const Region whole = region_of(task / parts);
        if (whole.columns.empty()) return;
        load(side, layout, left ? tensors.left : tensors.right, whole, whole.rows.piece(task % parts, part_rows),
             (left ? space.left : space.right) + task / parts * layout.size, space.staging);
      });
    }
  }

  void run_task(const Tensors& tensors, Index task, Range slice, bool accumulate, const Workspace& space) const {
    const Schedule& s = schedule_;
    const Index i = task / s.tasks_in_row(), first = task % s.tasks_in_row();
    const Range rows = s.all_rows.piece(i, s.rows);
    for (Index j = first; j < s.column_blocks(); j += s.tasks_in_row()) {
      const Range columns = s.all_columns.piece(j, s.columns);
      const Region target = region(product_.result, rows, columns);
      const Block<float> result = block(s.result, tensors.result, target, space.result);
      for (Index l = 0; l < slice.pieces(s.depth); ++l) {
        const Range depth = slice.piece(l, s.depth);
        const Region a = region(product_.left, rows, depth), b = region(product_.right, depth, columns);
        float* left = space.left + (s.share_left ? (i * s.depth_blocks() + l) * s.left.size : 0);
        float* right = space.right + (s.share_right ? (j * s.depth_blocks() + l) * s.right.size : 0);
        if (!s.share_left && j == first) load(product_.left, s.left, tensors.left, a, a.rows, left, space.staging);
        if (!s.share_right) load(product_.right, s.right, tensors.right, b, b.rows, right, space.staging);
        multiply_points(block<const float>(s.left, tensors.left, a, left),
                        block<const float>(s.right, tensors.right, b, right), result, rows.size(), columns.size(),
                        depth.size(), l > 0 || (accumulate && s.result.in_place));
      }
      if (s.result.in_place) continue;
      const auto store = s.result.transposed ? &Operand::store_transposed : &Operand::store;
      (product_.result.operand.*store)(result, target, tensors.result, accumulate, space.staging);
    }
  }

  void multiply_points(const Block<const float>& left, const Block<const float>& right, const Block<float>& result,
                       Index rows, Index columns, Index depth, bool accumulate) const {
    MatrixProduct matrices{.left = left.data,
                           .right = right.data,
                           .result = result.data,
                           .left_row_stride = product_.left.turned ? 1 : left.row_stride,
                           .left_depth_stride = product_.left.turned ? left.row_stride : 1,
                           .right_stride = right.row_stride,
                           .result_stride = result.row_stride,
                           .rows = rows,
                           .panels = ceil_div(columns, panel),
                           .depth = depth,
                           .accumulate = accumulate};
    const Index tiles = ceil_div(rows, register_rows) * matrices.panels;
    for (Index point = 0; point < product_.points(); ++point) {
      multiply(matrices, {matrices.left + left.point_stride, left.point_stride, tiles},
               {matrices.right + right.point_stride, right.point_stride, tiles});
      matrices.left += left.point_stride;
      matrices.right += right.point_stride;
      matrices.result += result.point_stride;
    }
  }

  void add_copies(Threads& threads, float* result, float* scratch) const {
    constexpr Index floats_in_task = 1 << 12;
    const Range all{0, product_.result.operand.tiling().span()};
    threads.run(all.pieces(floats_in_task), [&](Index task, int) {
      const Range part = all.piece(task, floats_in_task);
      for (Index copy = 1; copy < schedule_.concurrent_slices(); ++copy) {
        const float* addend = result_copy(scratch, copy);
        for (Index i = part.begin; i < part.end; i += Vector::width) {
          (Vector::load(result + i, part.end - i) + Vector::load(addend + i)).store(result + i, part.end - i);
        }
      }
    });
  }

  Product product_;
  Schedule schedule_;
  Index copy_size_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
