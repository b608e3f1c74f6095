// A short name for a run of values, the same in every process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lockstep/core/format.hpp"
#include "lockstep/core/random.hpp"

namespace lockstep::detail {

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

  std::uint64_t bits() const { return state_.bits(0); }
  std::string hex() const { return fmt::format("{:016x}", bits()); }

 private:
  Random state_;
};

}  // namespace lockstep::detail
