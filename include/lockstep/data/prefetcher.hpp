// Makes batches on background threads, a little ahead of their use.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "lockstep/core/thread_group.hpp"
#include "lockstep/data/epoch_order.hpp"
#include "lockstep/data/on_all_cores.hpp"

namespace lockstep {

namespace detail {

/// A ring of batches that background threads fill. `Prefetcher` documents the members.
template <class Maker>
class BatchQueue {
 public:
  using Batch = typename Maker::Batch;

  BatchQueue(Maker maker, const LoaderOptions& options, int threads)
      : maker_(std::move(maker)),
        order_(maker_.samples(), options),
        // One batch in use, and enough ahead of it to keep every thread busy.
        slots_(to_size(2 + ceil_div(threads, ceil_div(options.batch, options.ranks)))),
        threads_(
            threads, [this](int /*number*/) { work(); }, [this] { stop(); }) {}

  Index steps_per_epoch() const { return order_.steps(); }

  void start(Index epoch, Index first_step = 0) {
    if (first_step < 0 || first_step > steps_per_epoch()) {
      throw Error("cannot start at step {} of an epoch of {} steps", first_step, steps_per_epoch());
    }
    std::unique_lock lock(mutex_);
    claiming_ = laid_out_;
    sample_done_.wait(lock, [&] { return busy_ == 0; });
    order_.set_epoch(epoch);
    next_ = claiming_ = laid_out_ = first_step;
    end_ = steps_per_epoch();
    look_ahead();
  }

  const Batch* next() {
    const auto began = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    if (next_ == end_) return nullptr;
    look_ahead();
    const Slot& slot = slot_of(next_++);
    sample_done_.wait(lock, [&] { return slot.done == slot.batch.size; });
    waited_ += std::chrono::steady_clock::now() - began;
    for (const std::exception_ptr& error : slot.errors) {
      if (error) std::rethrow_exception(error);
    }
    return &slot.batch;
  }

  double waited_seconds() const { return waited_.count(); }

 private:
  struct Slot {
    Batch batch;
    Index claimed = 0;  // samples that a thread has taken
    Index done = 0;
    std::vector<std::exception_ptr> errors;  // by sample, so that the same one is reported on every run
  };

  Slot& slot_of(Index step) { return slots_[to_size(step) % slots_.size()]; }

  /// Hands every free slot to the threads.
  void look_ahead() {
    for (; laid_out_ < std::min(end_, next_ + std::ssize(slots_)); ++laid_out_) {
      Slot& slot = slot_of(laid_out_);
      static_cast<BatchPart&>(slot.batch) = order_.part(laid_out_);
      try {
        maker_.lay_out(slot.batch);
      } catch (const std::bad_alloc&) {
        throw Error("out of memory for {} batches of {} samples: lower the batch", slots_.size(), slot.batch.size);
      }
      slot.claimed = slot.done = 0;
      slot.errors.assign(to_size(slot.batch.size), nullptr);
    }
    pass_claimed_steps();
    work_ready_.notify_all();
  }

  void pass_claimed_steps() {
    while (claiming_ < laid_out_ && slot_of(claiming_).claimed == slot_of(claiming_).batch.size) ++claiming_;
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      work_ready_.wait(lock, [&] { return stopping_ || claiming_ < laid_out_; });
      if (stopping_) return;
      const Index step = claiming_;
      Slot& slot = slot_of(step);
      const Index place = slot.claimed++;
      pass_claimed_steps();
      ++busy_;
      lock.unlock();
      try {
        const Index sample = order_.sample(step, place);
        maker_.fill(slot.batch, place, sample, order_.random(sample));
      } catch (...) {
        slot.errors[to_size(place)] = std::current_exception();
      }
      lock.lock();
      --busy_;
      if (++slot.done == slot.batch.size || busy_ == 0) sample_done_.notify_all();
    }
  }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    work_ready_.notify_all();
  }

  Maker maker_;
  EpochOrder order_;
  std::vector<Slot> slots_;
  // Steps: the next to be returned, the first with a sample that no thread has taken, and the first without a slot.
  Index next_ = 0, claiming_ = 0, laid_out_ = 0, end_ = 0;
  int busy_ = 0;
  bool stopping_ = false;
  std::chrono::duration<double> waited_{};
  std::mutex mutex_;
  std::condition_variable work_ready_, sample_done_;
  ThreadGroup threads_;  // last, so that they end before what they read
};

}  // namespace detail

/// `loader.start(epoch); while (const auto* batch = loader.next()) ...`
///
/// A `Maker` knows one kind of data. It has a type `Batch`, derived from `BatchPart`, and these const functions:
/// `samples()`, their number in an epoch; `lay_out(batch)`, which makes room for `batch.size` of them; and
/// `fill(batch, place, sample, random)`, which several threads call at once for different places.
template <class Maker>
class Prefetcher {
  using Queue = detail::BatchQueue<Maker>;

 public:
  using Batch = typename Maker::Batch;

  Prefetcher(Maker maker, const LoaderOptions& options)
      : queue_(new Queue(std::move(maker), options,
                         options.threads > 0 ? options.threads : detail::default_loader_threads())) {}

  Index steps_per_epoch() const { return queue_->steps_per_epoch(); }

  /// Begins an epoch, or resumes it at a step. Whatever was under way is dropped.
  void start(Index epoch, Index first_step = 0) { queue().start(epoch, first_step); }

  /// The next batch, valid until the next call, or null at the epoch's end. Throws what reading a sample threw.
  const Batch* next() { return queue().next(); }

  /// The time spent inside `next`, over all epochs.
  double waited_seconds() const { return queue_->waited_seconds(); }

 private:
  Queue& queue() {
    if (queue_.get_deleter().process != ::getpid())
      throw Error("a loader's threads do not survive fork(): make a new one");
    return *queue_;
  }

  detail::ThreadOwner<Queue> queue_;
};

}  // namespace lockstep
