// Which samples each batch of an epoch holds: a function of the seed, the epoch and the step alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "lockstep/core/random.hpp"
#include "lockstep/media/picture.hpp"

namespace lockstep {

/// The shape and order of a loader's batches, and this process's share of them.
struct LoaderOptions {
  Index frames = 16;  ///< of a clip
  Index height = 112;
  Index width = 112;
  Index batch = 16;  ///< samples over all ranks
  std::uint64_t seed = 0;
  /// Shuffle, and take random windows, crops and flips. Otherwise keep the order, space the windows evenly and crop
  /// the centre.
  bool training = true;
  Index windows = 1;  ///< clips from each video in an epoch
  int rank = 0;
  int ranks = 1;
  int threads = 0;  ///< with 0, one for each core, up to 16
};

/// Where one rank's share lies in a batch.
struct BatchPart {
  Index size = 0;   ///< samples here; may be 0
  Index first = 0;  ///< where they start in the whole batch
  Index total = 0;  ///< samples over all ranks
};

/// Every rank takes the same number of steps, and gets a contiguous share of the same whole batch.
class EpochOrder {
 public:
  EpochOrder(Index samples, const LoaderOptions& options) : options_(options), order_(detail::to_size(samples)) {
    if (options.batch < 1) throw Error("a batch needs at least 1 sample, not {}", options.batch);
    if (options.rank < 0 || options.rank >= options.ranks) {
      throw Error("there is no rank {} among {} ranks", options.rank, options.ranks);
    }
  }

  Index steps() const { return ceil_div(std::ssize(order_), options_.batch); }

  void set_epoch(Index epoch) {
    const Random random = Random(options_.seed).fork(stream).fork(epoch);
    sample_random_ = random.fork(0);
    if (options_.training) {
      order_ = permutation(std::ssize(order_), random.fork(1));
    } else {
      std::iota(order_.begin(), order_.end(), Index{0});
    }
  }

  BatchPart part(Index step) const {
    const Index total = std::min(options_.batch, std::ssize(order_) - step * options_.batch);
    const Index first = share_start(total, options_.rank, options_.ranks);
    return {share_start(total, options_.rank + 1, options_.ranks) - first, first, total};
  }

  /// The sample at a place in this rank's share.
  Index sample(Index step, Index place) const {
    return order_[detail::to_size(step * options_.batch + part(step).first + place)];
  }

  /// For augmenting a sample in this epoch.
  Random random(Index sample) const { return sample_random_.fork(sample); }

 private:
  static constexpr Index stream = 0xda7a;  // keeps these draws apart from a network's with the same seed

  LoaderOptions options_;
  std::vector<Index> order_;
  Random sample_random_;
};

}  // namespace lockstep
