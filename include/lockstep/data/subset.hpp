// The three sets of a data set, and the record of a video that was left out of one.
#pragma once

#include <string>

#include "lockstep/core/shape.hpp"

namespace lockstep {

enum class Subset { train, validation, test };

/// An unreadable video that `skip_unreadable` left out.
struct SkippedVideo {
  std::string name;  ///< its path, as `VideoSet::name` would have given it
  Subset subset = Subset::train;
  int label = 0;
  std::string cause{};  ///< the message of the error, which starts with the path
  Index place = 0;      ///< how many readable videos come before it in its set
};

namespace detail {

inline const char* subset_name(Subset subset) {
  return subset == Subset::train ? "training" : subset == Subset::test ? "test" : "validation";
}

/// One of the sets of `Videos`, `Images` or `Questions`.
auto& set_of(auto& data, Subset subset) {
  return subset == Subset::train ? data.train : subset == Subset::test ? data.test : data.validation;
}

}  // namespace detail

}  // namespace lockstep
