// Gives RGB bytes that come without `Pixels`' scales and shifts the normalisation that the network was trained with.
#pragma once

#include <vector>

#include "lockstep/core/normalisation.hpp"
#include "lockstep/data/framing.hpp"
#include "lockstep/ops/operation.hpp"

namespace lockstep::detail {

/// Serves one of a network's inputs. It keeps its memory from batch to batch.
class ByteNormaliser {
 public:
  static bool applies_to(const ops::InputSource& source, const Dims& sample) {
    return source.is_bytes && !source.normalisation && sample.channels() == 3;
  }

  /// Points `source` at scales and shifts, which last until the next call. With `per_frame` it reads the bytes, and
  /// takes the last three axes for a frame.
  void attach(ops::InputSource& source, const Dims& sample, Index batch, const Normalisation& normalisation) {
    const int rank = sample.rank();
    source.run = normalisation.per_frame && rank > 3 ? sample[rank - 3] * sample[rank - 2] * 3 : sample.size();
    affines_.clear();
    for (Index first = 0; first < batch * sample.size(); first += source.run) {
      std::array<Affine, 3> channels = fixed_affines(normalisation);
      const auto* bytes = static_cast<const std::uint8_t*>(source.data) + first;
      if (normalisation.per_frame) channels.fill(standardising_affine({bytes, to_size(source.run)}));
      affines_.insert(affines_.end(), channels.begin(), channels.end());
    }
    source.normalisation = affines_.data();
  }

 private:
  std::vector<Affine> affines_;
};

}  // namespace lockstep::detail
