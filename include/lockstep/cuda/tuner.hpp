// Chooses among a library's engines by timing them once, and remembers the choice on disk.
#pragma once

#include <limits>

#include "lockstep/core/digest.hpp"
#include "lockstep/cuda/handles.hpp"
#include "lockstep/cuda/options.hpp"
#include "lockstep/io/atomic_file.hpp"

namespace lockstep::cuda {

class Tuner {
 public:
  /// `platform` names the GPU and the libraries' versions, on which the list of engines depends.
  Tuner(const DriverOptions& options, std::string platform)
      : gpu_(options.index),
        folder_(options.cache_folder),
        platform_(std::move(platform)),
        deterministic_(options.deterministic) {}

  /// Selects one of `engines`. `run` runs the selected one on `stream`, with the same result however often.
  /// Timings differ from run to run, so the deterministic mode takes the first engine that works.
  void choose(auto& engines, const std::string& problem, cudaStream_t stream, auto run) const {
    const std::string key = fmt::format("{}; {}; {} engines", platform_, problem, engines.count());
    const auto works = [&](int engine) { return attempt([&] { return engines.select(engine) && (run(), true); }); };
    if (const int known = deterministic_ ? -1 : recall(key); known >= 0 && known < engines.count() && works(known))
      return;

    int best = -1;
    float best_time = std::numeric_limits<float>::infinity();
    std::string timings;
    for (int engine = 0; engine < (best < 0 ? engines.count() : engines.preferred()); ++engine) {
      if (!works(engine)) continue;
      if (deterministic_) return;
      float time = 0;
      if (!attempt([&] { return (time = milliseconds(stream, run, best_time)) > 0; })) continue;
      timings += fmt::format("engine {}: {:.4f} ms\n", engine, time);
      if (time < best_time) best = engine, best_time = time;
    }
    if (best < 0 || !engines.select(best)) throw Error("no engine on this GPU can run {}", problem);
    remember(key, best, timings);
  }

 private:
  /// An engine may refuse only when it is run. A fault that harms the device shows at the next call.
  static bool attempt(auto action) {
    try {
      return action();
    } catch (const Error&) {
      return false;
    }
  }

  /// Times a graph, as the step will be one: launching from the host would drown a short kernel.
  float milliseconds(cudaStream_t stream, auto run, float to_beat) const {
    constexpr int runs = 2, trials = 4;
    Capture capture(stream);
    for (int k = 0; k < runs; ++k) run();
    const Graph graph = capture.end();
    const Event begin = make_event(gpu_, cudaEventDefault), end = make_event(gpu_, cudaEventDefault);
    check(cudaGraphUpload(graph.get(), stream), "upload a graph");
    float best = std::numeric_limits<float>::infinity();
    // An engine that is clearly slower gets one trial.
    for (int trial = 0; trial < trials && (trial == 0 || best < 1.3F * to_beat + 0.02F); ++trial) {
      record(begin, stream);
      check(cudaGraphLaunch(graph.get(), stream), "launch a graph");
      record(end, stream);
      check(cudaEventSynchronize(end.get()), "time an engine");
      float time = 0;
      check(cudaEventElapsedTime(&time, begin.get(), end.get()), "time an engine");
      best = std::min(best, time / runs);
    }
    return best;
  }

  std::filesystem::path file(const std::string& key) const {
    return folder_ / (detail::Digest().add(key).hex() + ".engine");
  }

  int recall(const std::string& key) const {
    if (folder_.empty()) return -1;
    std::ifstream in(file(key));
    std::string stored;
    int engine = -1;
    return std::getline(in, stored) && stored == key && in >> engine ? engine : -1;
  }

  /// A folder that cannot be written costs only the time to choose again.
  void remember(const std::string& key, int engine, const std::string& timings) const {
    if (folder_.empty()) return;
    std::error_code ignored;
    std::filesystem::create_directories(folder_, ignored);
    attempt([&] {
      write_atomically(file(key), [&](std::ostream& out) { out << fmt::format("{}\n{}\n{}", key, engine, timings); });
      return true;
    });
  }

  int gpu_;
  std::filesystem::path folder_;
  std::string platform_;
  bool deterministic_;
};

}  // namespace lockstep::cuda
