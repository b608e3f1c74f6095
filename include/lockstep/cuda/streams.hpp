// One GPU's memory and order of work, as a back end offers them. `HostBackend` documents the members.
#pragma once

#include "lockstep/core/memory_limit.hpp"
#include "lockstep/cuda/recorder.hpp"
#include "lockstep/cuda/side_stream.hpp"
#include "lockstep/cuda/staging.hpp"

namespace lockstep::cuda {

class Streams : public Gpu {
 public:
  using Recording = cuda::Recording;
  static constexpr Index staged_copies = 2;
  static constexpr int lag = SideStream::lag;

  explicit Streams(const DriverOptions& options) : Gpu(options), staging_(*this, main_.get(), options) {
    for (Event& event : marks_) event = make_event(index());
  }

  /// The stream that work is issued on just now.
  cudaStream_t stream() const { return current_; }

  Index capacity(Index held, const Sharers& /*of_the_host*/) const {
    constexpr Index for_libraries = Index{512} << 20;  // their kernels are loaded on first use
    return std::max(Index{0}, free_bytes() + held + staging_.device_bytes() - for_libraries);
  }

  Buffer allocate(Index bytes) { return allocate_on(current_, bytes); }

  void copy(void* to, const void* from, Index bytes) {
    const UseDevice use(index());
    finish(main_.get());  // a copy to ordinary memory would wait without the watch
    check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, main_.get()), "copy");
    finish(main_.get());
  }

  bool host_can_read(const void* data) const { return owner_of(data) < 0; }
  const void* stage(int slot, int item, const void* data, Index bytes) {
    return staging_.stage(slot, item, data, bytes);
  }

  void mark(int slot) {
    const UseDevice use(index());
    record(marks_[slot], main_.get());
    staging_.release(marks_[slot]);
  }
  void wait(int slot) const { finish(marks_[slot].get()); }
  void drain() const noexcept {
    try {
      finish(main_.get()), finish(side_.get()), staging_.finish();
    } catch (const std::exception&) {
      return;  // the next call that needs the device meets the same failure
    }
  }

  void replay(Recording& recording, auto work) {
    const UseDevice use(index());
    recorder_.replay(recording, work);
  }

  /// Calls `action` here in every replay, outside any graph: captured collectives can deadlock threads that share a
  /// process.
  void between_graphs(std::function<void()> action) {
    const UseDevice use(index());
    join();
    recorder_.between_graphs(std::move(action));
  }

  /// Issues `work` on a second stream. It is done before the backward pass has advanced `lag + 1` times.
  void beside(auto work) {
    const UseDevice use(index());
    const auto restore = on_leaving([this] { current_ = main_.get(); });
    current_ = side_.get();
    side_.fork(work);
  }
  void advance() { side_.advance(); }
  void join() { side_.join(); }

 private:
  Stream main_ = make_stream(index(), -1);  // before the weight gradients and the copies
  cudaStream_t current_ = main_.get();
  SideStream side_{index(), main_.get()};
  Recorder recorder_{main_.get()};
  Staging staging_;
  Array<Event, staged_copies> marks_;
};

}  // namespace lockstep::cuda
