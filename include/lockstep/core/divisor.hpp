// Division by a number that is fixed at run time, as a multiplication and a shift (Granlund and Montgomery, 1994).
#pragma once

#include <bit>
#include <cstdint>

namespace lockstep {

/// Divides numbers in [0, 2^31).
class Divisor {
 public:
  constexpr Divisor() = default;
  constexpr explicit Divisor(int divisor)
      : excess_(divisor - 1), shift_(static_cast<int>(std::bit_width(static_cast<unsigned>(divisor - 1)))) {
    const auto wide = static_cast<std::uint64_t>(divisor);
    multiplier_ = static_cast<std::uint32_t>((((std::uint64_t{1} << shift_) - wide) << 32) / wide + 1);
  }

  constexpr int divide(int number) const {
    const auto n = static_cast<std::uint32_t>(number);
    return static_cast<int>((static_cast<std::uint32_t>(std::uint64_t{n} * multiplier_ >> 32) + n) >> shift_);
  }

  /// Returns the remainder and leaves the quotient in `number`.
  constexpr int peel(int& number) const {
    const int quotient = divide(number), remainder = number - quotient * (excess_ + 1);
    number = quotient;
    return remainder;
  }

 private:
  // All zeros divide by 1.
  int excess_ = 0;
  int shift_ = 0;
  std::uint32_t multiplier_ = 0;
};

}  // namespace lockstep
