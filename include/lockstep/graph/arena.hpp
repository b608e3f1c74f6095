// Packs allocations with known lifetimes into one piece of memory.
#pragma once

#include <algorithm>
#include <vector>

#include "lockstep/core/buffer.hpp"

namespace lockstep::graph {

class Arena {
 public:
  using Slot = int;
  static constexpr Slot none = -1;

  /// It holds its contents from the time `first` through the time `last`.
  struct Allocation {
    Index bytes;
    int first, last;
    Index offset = 0;
  };

  /// An allocation that is first written at `time`.
  Slot add(Index bytes, int time) {
    allocations_.push_back({round_up(bytes, Partition::alignment), time, time});
    return static_cast<Slot>(allocations_.size()) - 1;
  }

  /// Keeps an allocation's contents through `time`.
  Slot keep(Slot slot, int time) {
    if (slot != none) allocations_.data()[slot].last = std::max((*this)[slot].last, time);
    return slot;
  }

  /// Places the allocations, largest first, each at the lowest offset that is free all its life. Returns the bytes
  /// needed.
  Index pack() {
    std::vector<Allocation*> by_size, by_offset;
    for (Allocation& each : allocations_) {
      if (each.bytes > 0) by_size.push_back(&each);
    }
    std::ranges::stable_sort(by_size, std::greater{}, &Allocation::bytes);
    Index total = 0;
    for (Allocation* own : by_size) {
      for (const Allocation* other : by_offset) {
        if (other->last < own->first || own->last < other->first) continue;
        if (own->offset + own->bytes <= other->offset) break;
        own->offset = std::max(own->offset, other->offset + other->bytes);
      }
      by_offset.insert(std::ranges::upper_bound(by_offset, own->offset, {}, &Allocation::offset), own);
      total = std::max(total, own->offset + own->bytes);
    }
    return total;
  }

  const Allocation& operator[](Slot slot) const { return allocations_.data()[slot]; }
  std::byte* address(std::byte* base, Slot slot) const { return slot == none ? nullptr : base + (*this)[slot].offset; }

 private:
  std::vector<Allocation> allocations_;
};

}  // namespace lockstep::graph
