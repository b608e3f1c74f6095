// One GPU's memory and order of work. `HostBackend` documents the members.
#pragma once

#include <chrono>
#include <cstring>
#include <map>
#include <optional>
#include <vector>

#include "lockstep/core/buffer.hpp"
#include "lockstep/cuda/handles.hpp"
#include "lockstep/cuda/options.hpp"

namespace lockstep::cuda {

class Streams {
 public:
  static constexpr Index staged_copies = 2;
  static constexpr int lag = 2;

  explicit Streams(const DriverOptions& options) : index_(options.index) {
    if (const int count = device_count(); index_ < 0 || index_ >= count) {
      throw Error("there is no GPU {}: this machine has {}", index_, count);
    }
    check(cudaGetDeviceProperties(&properties_, index_), "describe a device");
    const int capability = 10 * properties_.major + properties_.minor;
    if (capability < 75) throw Error("{} is too old: lockstep needs compute capability 7.5", name());
    if (capability < 80 && options.needs_bfloat16)
      throw Error("{} has no bfloat16: use CudaDeviceWith<Float16>", name());
    const UseDevice use(index_);
    main_ = make_stream(-1), side_ = make_stream(), uploads_ = make_stream();
    current_ = main_.get();
    handover_ = make_event();
    for (Event& event : marks_) event = make_event();
    for (SideWork& work : side_work_) work.done = make_event();
  }

  std::string name() const { return fmt::format("GPU {} ({})", index_, properties_.name); }
  int index() const { return index_; }
  const cudaDeviceProp& properties() const { return properties_; }
  /// The stream that work is issued on just now.
  cudaStream_t stream() const { return current_; }

  Index capacity(Index held) const {
    constexpr Index for_libraries = Index{512} << 20;  // their kernels are loaded on first use
    const UseDevice use(index_);
    std::size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total), "measure free memory");
    for (const auto& staged : staged_) held += staged.second.device.bytes();
    return std::max(Index{0}, static_cast<Index>(free) + held - for_libraries);
  }

  Buffer allocate(Index bytes) { return allocate_on(current_, bytes); }

  Buffer allocate_shared(Index bytes) const {
    const UseDevice use(index_);
    void* data = nullptr;
    check(cudaMallocHost(&data, static_cast<std::size_t>(bytes)), fmt::format("pin {} bytes", bytes));
    return {data, bytes, cudaFreeHost};
  }

  void copy(void* to, const void* from, Index bytes) {
    const UseDevice use(index_);
    finish(main_);  // a copy to ordinary memory would wait without the watch
    check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, main_.get()), "copy");
    finish(main_);
  }

  static bool host_can_read(const void* data) { return attributes(data).type != cudaMemoryTypeDevice; }

  /// Host memory is copied to pinned memory at once, and uploaded while the step before still runs.
  /// Device memory is read where it is, in order with the caller's default stream.
  const void* stage(int slot, int item, const void* data, Index bytes) {
    const UseDevice use(index_);
    if (const cudaPointerAttributes where = attributes(data); where.type == cudaMemoryTypeDevice) {
      if (where.device != index_) throw Error("a batch lies on GPU {}, but the trainer is on {}", where.device, name());
      if (!std::exchange(borrows_, true)) order(cudaStreamLegacy, main_.get());
      return data;
    }
    Staged& staged = staged_[{slot, item}];
    if (staged.device.bytes() < bytes) {
      if (staged.device.data()) finish(main_);
      staged = {};
      staged = {allocate_shared(bytes), allocate_on(uploads_.get(), bytes)};
    }
    const auto size = static_cast<std::size_t>(bytes);
    std::memcpy(staged.pinned.data(), data, size);
    check(cudaMemcpyAsync(staged.device.data(), staged.pinned.data(), size, cudaMemcpyHostToDevice, uploads_.get()),
          "upload");
    order(uploads_.get(), main_.get());
    return staged.device.data();
  }

  void mark(int slot) {
    const UseDevice use(index_);
    record(marks_[slot], main_.get());
    if (std::exchange(borrows_, false)) await(cudaStreamLegacy, marks_[slot]);
  }
  void wait(int slot) const { wait_for(marks_[slot].get(), cudaEventQuery, cudaEventSynchronize); }
  void drain() const noexcept {
    try {
      for (const Stream* stream : {&main_, &side_, &uploads_}) finish(*stream);
    } catch (const std::exception&) {
      return;  // the next call that needs the device meets the same failure
    }
  }

  struct Recording {
    struct Segment {
      Graph graph;
      std::function<void()> then;
    };
    bool has_run = false;
    std::vector<Segment> segments{};
  };

  /// The first run is direct, since it chooses engines and loads kernels. The second is recorded.
  void replay(Recording& recording, auto work) {
    const UseDevice use(index_);
    if (!recording.has_run) {
      work();
      recording.has_run = true;
      return;
    }
    if (recording.segments.empty()) {
      const auto stop = on_leaving([this] { capture_.reset(), segments_.clear(); });
      capture_.emplace(main_.get());
      work();
      end_segment({});
      recording.segments = std::move(segments_);
    }
    for (const auto& [graph, then] : recording.segments) {
      if (graph) check(cudaGraphLaunch(graph.get(), main_.get()), "launch a step");
      if (then) then();
    }
  }

  /// Calls `action` here in every replay, outside any graph: captured collectives can deadlock threads that share a
  /// process.
  void between_graphs(std::function<void()> action) {
    const UseDevice use(index_);
    join();
    if (!capture_) return action();
    end_segment(std::move(action));
    capture_.emplace(main_.get());
  }

  /// While the host waits for the GPU, it calls this with the time waited. It may throw.
  std::function<void(std::chrono::duration<double>)> watch;

  /// Issues `work` on a second stream. It is done before the backward pass has advanced `lag + 1` times.
  void beside(auto work) {
    const UseDevice use(index_);
    order(main_.get(), side_.get());
    const auto restore = on_leaving([this] { current_ = main_.get(); });
    current_ = side_.get();
    work();
    record(side_work_[turn_].done, side_.get());
    side_work_[turn_].pending = true;
  }

  void advance() {
    turn_ = (turn_ + 1) % (lag + 1);
    if (std::exchange(side_work_[turn_].pending, false)) await(main_.get(), side_work_[turn_].done);
  }
  void join() {
    for (int k = 0; k <= lag; ++k) advance();
  }

 private:
  struct Staged {
    Buffer pinned, device;
  };
  struct SideWork {
    Event done;
    bool pending = false;
  };

  template <class Action>
  struct Leaving {
    Action action;
    ~Leaving() { action(); }
  };
  template <class Action>
  static Leaving<Action> on_leaving(Action action) {
    return {action};
  }

  void end_segment(std::function<void()> then) {
    if (capture_) segments_.push_back({capture_->end(), std::move(then)});
  }

  template <class Handle>
  void wait_for(Handle handle, cudaError_t (*query)(Handle), cudaError_t (*synchronise)(Handle)) const {
    const auto start = std::chrono::steady_clock::now();
    if (watch) {
      do watch(std::chrono::steady_clock::now() - start);
      while (query(handle) == cudaErrorNotReady);
    }
    check(synchronise(handle), "finish its work");
  }
  void finish(const Stream& stream) const { wait_for(stream.get(), cudaStreamQuery, cudaStreamSynchronize); }

  static cudaPointerAttributes attributes(const void* data) {
    cudaPointerAttributes result{};
    check(cudaPointerGetAttributes(&result, data), "find a batch");
    return result;
  }

  Buffer allocate_on(cudaStream_t stream, Index bytes) const {
    if (bytes == 0) return {};
    const UseDevice use(index_);
    void* data = nullptr;
    check(cudaMalloc(&data, static_cast<std::size_t>(bytes)), fmt::format("allocate {} bytes on {}", bytes, name()));
    Buffer buffer(data, bytes, cudaFree);
    check(cudaMemsetAsync(data, 0, static_cast<std::size_t>(bytes), stream), "clear memory");
    return buffer;
  }

  void order(cudaStream_t first, cudaStream_t second) const {
    record(handover_, first);
    await(second, handover_);
  }

  int index_;
  cudaDeviceProp properties_{};
  Stream main_, side_, uploads_;
  cudaStream_t current_ = nullptr;
  Event handover_;
  Array<Event, 2> marks_;
  Array<SideWork, lag + 1> side_work_;
  std::optional<Capture> capture_;
  std::vector<Recording::Segment> segments_;  // of the recording under way
  int turn_ = 0;
  bool borrows_ = false;  // whether this run reads the caller's device memory
  std::map<std::pair<int, int>, Staged> staged_;
};

}  // namespace lockstep::cuda
