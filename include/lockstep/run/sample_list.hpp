// The list of a data set's samples, which a run stores so that it can tell what has changed when it resumes.
#pragma once

#include <string>
#include <vector>

#include "lockstep/data/subset.hpp"

namespace lockstep {

struct SampleList {
  struct Sample {
    Subset subset = Subset::train;
    std::string name;      ///< a path; only its last part is compared, so a data set may move
    std::string label{};   ///< empty if it has none
    std::string digest{};  ///< of its contents
  };
  /// Without a label, it stands for every sample of its name.
  struct Skipped {
    Sample sample;
    std::string cause;
  };

  std::vector<Sample> readable{};  ///< the training set, then the validation set, then the test set, each in order
  std::vector<Skipped> skipped{};  ///< those that could not be read
  bool skips_unreadable = false;   ///< so a sample whose file has gone is left out too
};

}  // namespace lockstep
