// Fetches the parts of tensors that a task will touch next, a few lines at a time while it multiplies.
// A tile's lines are too scattered for the processor to foresee, and a transform is too short to wait for them.
#pragma once

#include "lockstep/cpu/convolution/tiling.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Into the level-2 cache.
inline void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }

class PrefetchQueue {
 public:
  /// Queues the bounding box of each band of tiles along the width, and of the region's folds.
  void add(const Tiling& tiling, const float* tensor, const Region& region) {
    if (const Index stride = tiling.matrix_stride(); stride != 0) {
      return add(tensor + region.rows.begin * stride + region.columns.begin, region.rows.size(), region.columns.size(),
                 stride);
    }
    const Range folds{region.columns.begin / tiling.channels, ceil_div(region.columns.end, tiling.channels)};
    const Index skipped = folds.begin * tiling.channels;
    const Range channels = folds.size() > 1 ? Range{0, tiling.channels}
                                            : Range{region.columns.begin - skipped, region.columns.end - skipped};
    const Array<Range, 3> own = tiling.folds_by_axis(folds);
    const Array<Index, 3> strides = tiling.position_strides();

    for (Index row = region.rows.begin; row < region.rows.end && count_ < capacity;) {
      const auto [sample, index] = tiling.tile(row);
      const Index band = tiling.samples_fastest ? 1 : std::min(region.rows.end - row, tiling.axes[2].tiles - index[2]);
      const Range planes = tiling.axes[0].covered({index[0], index[0] + 1}, own[0]);
      const Range lines = tiling.axes[1].covered({index[1], index[1] + 1}, own[1]);
      const Range places = tiling.axes[2].covered({index[2], index[2] + band}, own[2]);
      const float* first = tensor + sample * tiling.sample_stride() + channels.begin;
      for (Index z = planes.begin; z < planes.end; ++z) {
        for (Index y = lines.begin; y < lines.end && !places.empty(); ++y) {
          add(first + z * strides[0] + y * strides[1] + places.begin * strides[2], places.size(), channels.size(),
              strides[2]);
        }
      }
      row += band;
    }
  }

  /// Spreads what is queued over this many calls of `advance`.
  void spread(Index calls) { instalment_ = ceil_div(lines_, calls); }

  void advance() {
    for (Index budget = instalment_; budget > 0 && next_ < count_;) {
      Stretch& stretch = stretches_[next_];
      const Index lines = std::min(budget, stretch.lines);
      for (Index line = 0; line < lines; ++line) prefetch(stretch.first + line * cache_line);
      budget -= lines;
      stretch.lines -= lines;
      if (stretch.lines == 0) {
        ++next_;
      } else {
        stretch.first += lines * cache_line;
      }
    }
  }

 private:
  struct Stretch {
    const float* first;
    Index lines;
  };

  /// What does not fit is left to the processor.
  static constexpr Index capacity = 4096;

  void add(const float* first, Index pieces, Index length, Index stride) {
    if (length == stride) length *= std::exchange(pieces, 1);
    for (Index piece = 0; piece < pieces && count_ < capacity; ++piece) {
      stretches_[count_++] = {first + piece * stride, ceil_div(length, cache_line)};
      lines_ += ceil_div(length, cache_line);
    }
  }

  Stretch stretches_[capacity];
  Index count_ = 0, next_ = 0, lines_ = 0, instalment_ = 0;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
