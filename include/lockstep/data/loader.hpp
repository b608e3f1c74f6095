// Loads batches of clips.
#pragma once

#include "lockstep/data/batch.hpp"
#include "lockstep/data/prefetcher.hpp"

namespace lockstep {

/// `loader.start(epoch); while (const Batch* batch = loader.next()) ...`
class Loader : public Prefetcher<detail::BatchMaker> {
 public:
  /// `set` is one of the sets of `videos`, which gives the preprocessing and the cache. Neither need outlive this.
  Loader(const Videos& videos, const VideoSet& set, const LoaderOptions& options)
      : Prefetcher({videos, set, options}, options) {}
};

}  // namespace lockstep
