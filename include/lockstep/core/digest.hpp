// A short name for a run of values, the same in every process.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "lockstep/core/format.hpp"
#include "lockstep/core/random.hpp"

namespace lockstep::detail {

/// The i-th of `count` evenly spaced numbers from 0 to `last`.
constexpr Index spread(Index i, Index count, Index last) { return count > 1 ? i * last / (count - 1) : 0; }

class Digest {
 public:
  Digest& add(Index number) {
    state_ = state_.fork(number);
    return *this;
  }
  Digest& add(std::string_view text) {
    for (const char letter : text) add(Index{static_cast<unsigned char>(letter)});
    return add(std::ssize(text));
  }

  /// Adds the size of some data, and up to `most_blocks` evenly spaced blocks of 4 KiB, which cover short data
  /// entirely. `read(offset, count)` gives a block's bytes.
  Digest& add_samples(Index size, Index most_blocks, auto read) {
    constexpr Index block_bytes = 4096;
    const Index length = std::min(size, block_bytes);
    const Index blocks = std::min(most_blocks, (size + block_bytes - 1) / block_bytes);
    for (Index i = 0; i < blocks; ++i) {
      const auto block = read(spread(i, blocks, size - length), length);
      for (std::size_t at = 0; at < block.size(); at += sizeof(Index)) {
        Index word = 0;
        std::memcpy(&word, block.data() + at, std::min(sizeof word, block.size() - at));
        add(word);
      }
    }
    return add(size);
  }

  std::uint64_t bits() const { return state_.bits(0); }
  std::string hex() const { return fmt::format("{:016x}", bits()); }

 private:
  Random state_;
};

/// A data set's fingerprint: `LISTS+CONTENTS`. Runs of format 1 stored the first part alone, so what goes into the
/// digest of the lists must not change.
inline std::string fingerprint(const Digest& lists, const Digest& contents) {
  return lists.hex() + '+' + contents.hex();
}

}  // namespace lockstep::detail
