// The GPU back end on the host: loops stand in for the launch of a grid, and plain sums for the libraries.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "lockstep/cuda/backend.hpp"
#include "lockstep/runtime/host_backend.hpp"

namespace lockstep::test {

class EmulatedDriver : public HostBackend {
 public:
  static constexpr int lag = 2;
  static constexpr Index memory = Index{1} << 30;
  struct Planned {
    ops::ConvolutionSizes sizes;
    cuda::Pass pass;
    Index workspace_bytes;
  };
  static inline std::vector<Planned> planned;

  explicit EmulatedDriver(const cuda::DriverOptions& /*options*/) {}

  static std::string name() { return "the emulated GPU"; }
  static Index capacity(Index /*held*/, const Sharers& /*of_the_host*/) { return memory; }

  template <class Grid>
  static int resident_blocks() {
    return 7;
  }

  /// Blocks and threads run backwards, since no order may matter, and shared memory starts as NaN.
  template <class Grid>
  void launch(const Grid& grid) {
    if (grid.blocks() < 1) throw Error("CUDA refuses a grid of {} blocks", grid.blocks());
    issue([grid] {
      for (auto block = static_cast<int>(grid.blocks()); block-- > 0;) {
        typename Grid::Shared shared;
        std::memset(static_cast<void*>(&shared), 0xff, sizeof shared);
        for (int phase = 0; phase < grid.phases(); ++phase) {
          for (int thread = cuda::block_threads; thread-- > 0;) grid(phase, block, thread, shared);
        }
      }
    });
  }

  /// As a CUDA graph does, a recording keeps the second run's launches with their arguments, and none of the host's
  /// code.
  struct Recording {
    bool has_run = false;
    std::vector<std::function<void()>> launches{};
  };
  void replay(Recording& recording, auto work) {
    if (!std::exchange(recording.has_run, true)) return work();
    if (recording.launches.empty()) {
      capture_ = &recording;
      work();
      capture_ = nullptr;
    }
    for (const auto& launch : recording.launches) launch();
  }
  Buffer allocate(Index bytes) const { return refuse_in_capture(), HostBackend::allocate(bytes); }
  void copy(void* to, const void* from, Index bytes) const { refuse_in_capture(), HostBackend::copy(to, from, bytes); }

  // Side work runs at the last moment that a GPU may run it, so a buffer that is reused too early spoils the result.
  void beside(std::function<void()> work) { side_work_[turn_] = std::move(work); }
  void advance() {
    turn_ = (turn_ + 1) % (lag + 1);
    if (const auto work = std::exchange(side_work_[turn_], nullptr)) work();
  }
  void join() {
    for (int k = 0; k <= lag; ++k) advance();
  }

  template <class T>
  class Product {
   public:
    Product(EmulatedDriver& driver, const ops::ConvolutionSizes& sizes, cuda::Pass pass, Index workspace_bytes)
        : driver_(driver), s_(sizes), pass_(pass) {
      planned.push_back({sizes, pass, workspace_bytes});
    }

    void run(const void* input, const void* weights, const void* output, const void* workspace) const {
      for (const void* address : {input, weights, output, workspace}) {
        if (reinterpret_cast<std::uintptr_t>(address) % cuda::tensor_alignment != 0) {
          throw Error("a tensor lacks the alignment that the libraries are promised");
        }
      }
      driver_.issue([=, this] { multiply(input, weights, output); });
    }

   private:
    void multiply(const void* input, const void* weights, const void* output) const {
      const auto read = [](const void* from, Index size) {
        return std::vector<float>(static_cast<const T*>(from), static_cast<const T*>(from) + size);
      };
      std::array tensors{read(output, s_.output_size()), read(input, s_.input_size()), read(weights, s_.weight_size())};
      const auto written = static_cast<std::size_t>(pass_);
      std::ranges::fill(tensors[written], 0.0F);
      const Index inputs = s_.input_channels / s_.groups, outputs = s_.output_channels / s_.groups;
      for (Index position = 0; position < s_.batch * s_.window.outputs(); ++position) {
        s_.window.for_each_source(position, [&](int tap, Index source) {
          for (Index k = 0; k < s_.output_channels; ++k) {
            float& y = tensors[0].data()[position * s_.output_channels + k];
            float* x = tensors[1].data() + source * s_.input_channels + k / outputs * inputs;
            float* w = tensors[2].data() + (k * s_.window.taps() + tap) * inputs;
            for (Index c = 0; c < inputs; ++c) {
              pass_ == cuda::Pass::forward          ? y += x[c] * w[c]
              : pass_ == cuda::Pass::input_gradient ? x[c] += y * w[c]
                                                    : w[c] += x[c] * y;
            }
          }
        });
      }
      void* to = const_cast<void*>(std::array{output, input, weights}[written]);
      if (pass_ == cuda::Pass::weight_gradient && cuda::is_dense(s_)) {
        std::ranges::copy(tensors[written], static_cast<float*>(to));
      } else {
        std::ranges::transform(tensors[written], static_cast<T*>(to),
                               [](float value) { return static_cast<T>(value); });
      }
    }

    EmulatedDriver& driver_;
    ops::ConvolutionSizes s_;
    cuda::Pass pass_;
  };

 private:
  void issue(std::function<void()> launch) { capture_ ? capture_->launches.push_back(std::move(launch)) : launch(); }
  void refuse_in_capture() const {
    if (capture_) throw Error("CUDA cannot allocate or wait while it captures a graph");
  }

  Recording* capture_ = nullptr;
  Array<std::function<void()>, lag + 1> side_work_;
  int turn_ = 0;
};

template <class Precision>
struct EmulatedDevice {
  using Backend = cuda::Backend<Precision, EmulatedDriver>;
  int index = 0;
  bool deterministic = true;
  std::filesystem::path cache_folder{};
  cudaStream_t stream = nullptr;
  Reading reading = Reading::in_place;
};

}  // namespace lockstep::test
