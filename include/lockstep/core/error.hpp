// The one exception that lockstep throws.
#pragma once

#include <stdexcept>
#include <utility>

#include "lockstep/core/format.hpp"
#include "lockstep/core/printable.hpp"

namespace lockstep {

/// A failure at run time. The message names the file or layer, and the cause. It may have several lines, but other
/// control characters are escaped, so it is safe to print whatever names it holds.
class Error : public std::runtime_error {
 public:
  template <class... Arguments>
  [[gnu::cold]] explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(printable(fmt::format(format, std::forward<Arguments>(arguments)...), "\n")) {}
};

}  // namespace lockstep
