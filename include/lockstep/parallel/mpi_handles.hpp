// Starts MPI, checks its statuses, and owns its handles.
#pragma once

#include <mpi.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "lockstep/core/error.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep::detail::mpi {

/// After a failure nothing is freed or finalised, since that would wait for the other processes. Like MPI itself, the
/// flag belongs to the whole process.
inline std::atomic<bool>& failed() {
  static std::atomic<bool> flag = false;
  return flag;
}

inline void check(int status) {
  if (status == MPI_SUCCESS) return;
  failed() = true;
  Array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error("MPI failed: {}", text.data());
}

/// The host may have finalised MPI before a trainer ends, and a child of `fork` must leave its parent's MPI alone.
inline bool running() {
  static const pid_t owner = ::getpid();
  if (::getpid() != owner) return false;
  int finalised = 0;
  MPI_Finalized(&finalised);
  return finalised == 0 && !failed();
}

/// Unless the host has. MPI can start only once in a process, so it ends with the process.
inline void start() {
  int started = 0, level = 0;
  check(MPI_Initialized(&started));
  if (started == 0) {
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level));
    std::atexit([] {
      if (running()) MPI_Finalize();
    });
  }
  if (!running() && !failed()) throw Error("MPI has been finalised, or belongs to the process that forked this one");
  check(MPI_Query_thread(&level));
  if (level < MPI_THREAD_SERIALIZED) throw Error("MPI must be started with MPI_THREAD_SERIALIZED or above");
}

/// Frees the handle that a call has written in place of `null`.
template <class Handle, auto Free>
class Owned {
 public:
  explicit Owned(Handle null) : handle(null), null_(null) {}
  ~Owned() {
    if (handle != null_ && running()) Free(&handle);
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  Handle handle;

 private:
  Handle null_;
};

using Communicator = Owned<MPI_Comm, MPI_Comm_free>;
using Operation = Owned<MPI_Op, MPI_Op_free>;

}  // namespace lockstep::detail::mpi
