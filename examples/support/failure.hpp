// Reports what ended a program.
#pragma once

#include <exception>
#include <iostream>
#include <sstream>

#include "lockstep/io/text.hpp"

namespace example {

/// Keeps the message's lines, and escapes other control characters. Returns the exit status.
inline int fail(std::string_view program, const std::exception& error) {
  std::istringstream lines(fmt::format("{}: {}", program, error.what()));
  for (std::string line; std::getline(lines, line);) std::cerr << lockstep::printable(line) << '\n';
  return 1;
}

}  // namespace example
