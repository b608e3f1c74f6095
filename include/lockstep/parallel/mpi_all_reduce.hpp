// The policy for CPU replicas in processes that `mpirun` or `srun` has started.
#pragma once

#include <mpi.h>

#include <atomic>

#include "lockstep/parallel/host_all_reduce.hpp"
#include "lockstep/parallel/launcher.hpp"

namespace lockstep {

namespace detail {
class MpiTransport {
 public:
  explicit MpiTransport(const ParallelOptions& options) : deadline_(options.deadline) {
    start_mpi();
    // A communicator of our own keeps our messages apart from the host's.
    check(MPI_Comm_idup(MPI_COMM_WORLD, &world_, &requests_.emplace_back()));
    finish();
    check(MPI_Comm_set_errhandler(world_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(world_, &rank_));
    check(MPI_Comm_size(world_, &ranks_));
    if (ranks_ < Launcher{}.ranks) {
      throw Error("{} processes were started, but MPI has joined {}: use this MPI's own launcher", Launcher{}.ranks,
                  ranks_);
    }
    check(MPI_Op_create(
        [](void* part, void* total, int* count, MPI_Datatype* /*type*/) {
          add_message({total, *count, Message::Type::bfloat16}, part);
        },
        /*commute=*/1, &add_bfloat16_));

    MPI_Comm machine = MPI_COMM_NULL;
    int neighbours = 1;
    check(MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    check(MPI_Comm_size(machine, &neighbours));
    check(MPI_Comm_free(&machine));
    cores_ = std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / neighbours, 1, usable_cores());
  }

  ~MpiTransport() {
    int finalised = 0;
    MPI_Finalized(&finalised);
    if (finalised != 0 || failed()) return;
    MPI_Op_free(&add_bfloat16_);
    MPI_Comm_free(&world_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  int rank() const { return rank_; }
  int ranks() const { return ranks_; }
  int cores() const { return cores_; }

  void start(const Message& message) {
    constexpr Index piece = Index{1} << 28;  // MPI counts in int
    const bool narrow = message.type == Message::Type::bfloat16;
    MPI_Datatype type = narrow ? MPI_UINT16_T : message.type == Message::Type::float32 ? MPI_FLOAT : MPI_DOUBLE;
    for (Index first = 0; first < message.count; first += piece) {
      check(MPI_Iallreduce(MPI_IN_PLACE,
                           static_cast<std::byte*>(message.data) + Message{nullptr, first, message.type}.bytes(),
                           static_cast<int>(std::min(piece, message.count - first)), type,
                           narrow ? add_bfloat16_ : MPI_SUM, world_, &requests_.emplace_back()));
    }
    all_done();  // MPI moves messages on only while it is called
  }

  void finish() {
    const auto start = std::chrono::steady_clock::now();
    while (!all_done()) {
      if (std::chrono::steady_clock::now() - start > deadline_) {
        abort();
        throw Error("rank {} waited {} s for another rank, which has stalled or ended", rank_, deadline_.count());
      }
      std::this_thread::yield();
    }
    requests_.clear();
  }

  /// A process that ends without finalising makes the launcher end the others. Finalising would wait for them.
  static void abort() { failed() = true; }

 private:
  static std::atomic<bool>& failed() {
    static std::atomic<bool> flag = false;
    return flag;
  }

  /// Unless the host has. MPI can start only once in a process, so it ends with the process.
  static void start_mpi() {
    int started = 0, level = 0;
    check(MPI_Initialized(&started));
    if (started == 0) {
      check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level));
      std::atexit([] {
        if (!failed()) MPI_Finalize();
      });
    }
    check(MPI_Query_thread(&level));
    if (level < MPI_THREAD_SERIALIZED) throw Error("MPI must be started with MPI_THREAD_SERIALIZED or above");
  }

  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    abort();
    Array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw Error("MPI failed: {}", text.data());
  }

  bool all_done() {
    int done = 0;
    check(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE));
    return done != 0;
  }

  std::chrono::duration<double> deadline_;
  MPI_Comm world_ = MPI_COMM_NULL;
  MPI_Op add_bfloat16_ = MPI_OP_NULL;
  std::vector<MPI_Request> requests_;
  int rank_ = 0, ranks_ = 1, cores_ = 1;
};
}  // namespace detail

using MPIAllReduce = HostAllReduce<detail::MpiTransport>;

}  // namespace lockstep
