// Switches denormal numbers off for a while.
#pragma once

#include <cstdint>

#include "lockstep/core/isa.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

/// While it lives, this thread treats denormal numbers as zero. They would cost a hundred cycles each.
class FlushDenormals {
 public:
  FlushDenormals() { set_mode(saved_ | flush_bits); }
  ~FlushDenormals() { set_mode(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

  /// For the rest of the thread's life.
  static void for_this_thread() { set_mode(mode() | flush_bits); }

 private:
#if defined(__x86_64__)
  using Mode = std::uint32_t;
  static constexpr Mode flush_bits = 1U << 15 | 1U << 6;  // MXCSR: flush results, and read operands as zero
  static void get_mode(Mode& mode) { asm volatile("stmxcsr %0" : "=m"(mode)); }
  static void set_mode(Mode mode) { asm volatile("ldmxcsr %0" : : "m"(mode) : "memory"); }
#elif defined(__aarch64__)
  using Mode = std::uint64_t;
  static constexpr Mode flush_bits = 1U << 24;  // FPCR: both at once
  static void get_mode(Mode& mode) { asm volatile("mrs %0, fpcr" : "=r"(mode)); }
  static void set_mode(Mode mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  using Mode = int;
  static constexpr Mode flush_bits = 0;
  static void get_mode(Mode&) {}
  static void set_mode(Mode) {}
#endif

  static Mode mode() {
    Mode current = 0;
    get_mode(current);
    return current;
  }

  Mode saved_ = mode();
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
