// A video classifier on any of the pretrained backbones.
#pragma once

#include "lockstep/models/inception.hpp"
#include "lockstep/models/resnet.hpp"
#include "lockstep/models/temporal_head.hpp"
#include "lockstep/models/video_resnet.hpp"

namespace lockstep::models {

namespace classifier {
/// A backbone for images sees each frame, and its features are averaged over the clip.
template <class Backbone>
using Features = std::conditional_t<Backbone::sample.rank() == 4, Backbone,
                                    Splice<Unnumbered<TimeDistributed<Backbone>>, GlobalAvgPool>>;

template <class Backbone>
inline constexpr int side = static_cast<int>(Backbone::sample[Backbone::sample.rank() - 2]);

/// The backbone's `head` as a template argument, or `fc` if it names none.
template <class Backbone>
constexpr auto head_name() {
  if constexpr (requires { Backbone::head; }) {
    char text[Backbone::head.size() + 1]{};
    Backbone::head.copy(text, Backbone::head.size());
    return Name(text);
  } else {
    return Name("fc");
  }
}

template <class Backbone, int Classes>
using Head = Named<head_name<Backbone>(), Dense<Classes>>;
}  // namespace classifier

/// It has the published model's keys, those of the head included.
template <class Backbone, int Classes = Dynamic, int Side = classifier::side<Backbone>>
using Classifier =
    Network<Input<Dynamic, Side, Side, 3>, classifier::Features<Backbone>, classifier::Head<Backbone, Classes>>;

/// The same keys. Only the head learns.
template <class Backbone, int Classes = Dynamic, int Side = classifier::side<Backbone>>
using FrozenClassifier = Network<Input<Dynamic, Side, Side, 3>, Unnumbered<Frozen<classifier::Features<Backbone>>>,
                                 classifier::Head<Backbone, Classes>>;

/// For a backbone for images. A small transformer named `temporal` lets it tell the order of the frames.
template <class Backbone, int Classes = Dynamic, int Side = classifier::side<Backbone>>
using TemporalClassifier = Network<Input<Dynamic, Side, Side, 3>, Unnumbered<TimeDistributed<Backbone>>,
                                   Named<"temporal", TemporalTransformer<>>, classifier::Head<Backbone, Classes>>;

/// The same keys. Only the transformer and the head learn.
template <class Backbone, int Classes = Dynamic, int Side = classifier::side<Backbone>>
using FrozenTemporalClassifier = Network<Input<Dynamic, Side, Side, 3>, Unnumbered<Frozen<TimeDistributed<Backbone>>>,
                                         Named<"temporal", TemporalTransformer<>>, classifier::Head<Backbone, Classes>>;

}  // namespace lockstep::models
