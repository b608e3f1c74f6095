// The pretrained backbones that finetune and predict know. To add one, give it a line in backbones.cpp.
#pragma once

#include <filesystem>

#include "lockstep/infer/network_type.hpp"

namespace example {
using namespace lockstep;

/// A classifier in the two stages of fine-tuning. Both have the same keys.
struct Stages {
  NetworkType frozen{};
  NetworkType unfrozen{};  ///< but for its batch norms
};

struct Backbone {
  std::string name;
  Dims clip;  ///< [frames][height][width][3]
  double fps = 0;
  int short_side = 0;
  Normalisation normalisation;
  std::string head;   ///< the key of the last layer
  Stages plain;       ///< with that layer alone behind the backbone
  Stages temporal{};  ///< with a transformer over the frames, if the backbone is for images

  bool is_for_images() const { return temporal.frozen.build != nullptr; }
};

const std::vector<Backbone>& backbones();

/// The backbones whose keys and shapes the file has, whatever its head. There is at least one, or this throws.
/// With a `name`, only that one is tried.
std::vector<const Backbone*> backbones_of(const std::filesystem::path& weights, std::string_view name = {});

}  // namespace example
