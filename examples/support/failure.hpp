// Reports what ended a program, and chooses its exit status.
#pragma once

#include <cstdio>
#include <exception>
#include <iostream>
#include <sstream>

#include "lockstep/core/error.hpp"
#include "lockstep/io/text.hpp"

namespace example {

/// Throws if anything that was printed on standard output has been lost, as on a full disk.
inline void flush_output() {
  if (std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw lockstep::Error("cannot write to standard output");
}

/// Keeps the message's lines, and escapes other control characters. Returns the exit status.
inline int fail(std::string_view program, const std::exception& error) {
  std::istringstream lines(fmt::format("{}: {}", program, error.what()));
  for (std::string line; std::getline(lines, line);) std::cerr << lockstep::printable(line) << '\n';
  return 1;
}

}  // namespace example
