// Packs blocks with known lifetimes into one piece of memory.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "lockstep/core/buffer.hpp"

namespace lockstep::graph {

class Arena {
 public:
  using Handle = int;
  static constexpr Handle none = -1;

  /// A block that is first written at `time`.
  Handle add(Index bytes, int time) {
    blocks_.push_back({round_up(bytes, Partition::alignment), time, time});
    return static_cast<Handle>(blocks_.size()) - 1;
  }

  /// Keeps a block's contents through `time`.
  void keep(Handle handle, int time) {
    if (handle != none) at(handle).last = std::max(at(handle).last, time);
  }

  /// Places the blocks, largest first, each at the lowest offset that is free all its life. Returns the bytes needed.
  Index pack() {
    std::vector<Block*> order;
    order.reserve(blocks_.size());
    for (Block& block : blocks_) order.push_back(&block);
    std::ranges::stable_sort(order, std::greater{}, &Block::bytes);
    std::vector<const Block*> placed;  // by offset
    Index total = 0;
    for (Block* block : order) {
      for (const Block* other : placed) {
        if (other->last < block->first || block->last < other->first) continue;
        if (block->offset + block->bytes <= other->offset) break;
        block->offset = std::max(block->offset, other->offset + other->bytes);
      }
      placed.insert(std::ranges::upper_bound(placed, block->offset, {}, &Block::offset), block);
      total = std::max(total, block->offset + block->bytes);
    }
    return total;
  }

  std::byte* address(std::byte* base, Handle handle) const {
    return handle == none ? nullptr : base + blocks_.data()[handle].offset;
  }

 private:
  struct Block {
    Index bytes;
    int first, last;
    Index offset = 0;
  };

  Block& at(Handle handle) { return blocks_.data()[handle]; }

  std::vector<Block> blocks_;
};

}  // namespace lockstep::graph
