// Owned raw memory, on the host or on a device.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "lockstep/core/error.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep {

class Buffer {
 public:
  Buffer() = default;
  Buffer(void* data, Index bytes, std::function<void(void*)> release)
      : data_(data, std::move(release)), bytes_(bytes) {}

  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(data_.get());
  }
  Index bytes() const { return data_ ? bytes_ : 0; }

 private:
  std::unique_ptr<void, std::function<void(void*)>> data_;
  Index bytes_ = 0;
};

/// Zeroed, page-aligned host memory, on huge pages where the system grants them.
inline Buffer allocate_host(Index bytes) {
  if (bytes == 0) return {};
  const auto size = static_cast<std::size_t>(bytes);
  void* data = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw Error("out of memory: cannot allocate {} bytes", bytes);
#ifdef MADV_HUGEPAGE
  ::madvise(data, size, MADV_HUGEPAGE);
#endif
  return {data, bytes, [size](void* pages) { ::munmap(pages, size); }};
}

/// The array of `T` that starts `offset` bytes into raw memory.
template <class T>
T* as(std::byte* memory, Index offset = 0) {
  return reinterpret_cast<T*>(memory + offset);
}

template <class T>
constexpr Index bytes_of(Index count) {
  return count * static_cast<Index>(sizeof(T));
}

/// Hands out consecutive, aligned parts of a block of memory, as offsets.
class Partition {
 public:
  static constexpr Index alignment = 256;

  Index take(Index bytes) { return std::exchange(bytes_, bytes_ + round_up(bytes, alignment)); }
  Index bytes() const { return bytes_; }

 private:
  Index bytes_ = 0;
};

}  // namespace lockstep
