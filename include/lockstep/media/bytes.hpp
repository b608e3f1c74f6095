// Numbers inside the bytes of a file.
#pragma once

#include <string_view>

#include "lockstep/media/picture.hpp"

namespace lockstep::detail {

enum class ByteOrder { big, little };

/// The unsigned number in `count` bytes at `offset`. Bytes past the end read as 0.
inline Index number_at(std::string_view bytes, Index offset, int count, ByteOrder order = ByteOrder::big) {
  std::uint64_t number = 0;
  for (int i = 0; i < count; ++i) {
    const Index at = offset + (order == ByteOrder::big ? i : count - 1 - i);
    number = number << 8 | (at < std::ssize(bytes) ? static_cast<unsigned char>(bytes[to_size(at)]) : 0U);
  }
  return static_cast<Index>(number);
}

}  // namespace lockstep::detail
