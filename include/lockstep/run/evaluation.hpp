// What scoring a set of held-out samples gives.
#pragma once

#include <map>

#include "lockstep/run/confusion.hpp"

namespace lockstep {

struct Evaluation {
  Index samples = 0;                        ///< videos, images or questions; 0 if there is no such set
  double accuracy = 0;                      ///< a fraction; it chooses the best checkpoint
  std::map<std::string, double> numbers{};  ///< further scores, under their names in metrics.json
  ConfusionMatrix confusion{};              ///< if it has classes, the run also stores their scores, text and picture
};

}  // namespace lockstep
