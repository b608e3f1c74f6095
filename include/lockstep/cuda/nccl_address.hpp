// Gives every process of a job the address at which NCCL gathers them.
#pragma once

#include <nccl.h>

#include <atomic>
#include <thread>

#include "lockstep/core/digest.hpp"
#include "lockstep/io/atomic_file.hpp"
#include "lockstep/parallel/launcher.hpp"
#include "lockstep/parallel/policy.hpp"

namespace lockstep::cuda {

/// A communicator that never blocks may still be at work.
inline bool went_well(ncclResult_t status) { return status == ncclSuccess || status == ncclInProgress; }

inline void check(ncclResult_t status, std::string_view action) {
  if (went_well(status)) return;
  throw Error("NCCL could not {}: {} {}", action, ncclGetErrorString(status), ncclGetLastError(nullptr));
}

/// Rank 0 writes it to a file that is named for the job, and removes the file when this ends.
class NcclAddress {
 public:
  NcclAddress(const Launcher& launcher, const ParallelOptions& options) {
    const bool known = launcher.ranks == 1 || std::getenv("NCCL_COMM_ID") != nullptr;
    if (known || launcher.rank == 0) check(ncclGetUniqueId(&id), "make an address");
    if (known) return;
    if (Launcher::job().empty())
      throw Error("the launcher gives the job no name: set NCCL_COMM_ID to HOST:PORT of rank 0");

    static std::atomic<Index> meetings = 0;  // every process makes its trainers in the same order
    const auto path =
        options.meeting_folder / (".lockstep-" + detail::Digest().add(Launcher::job()).add(meetings++).hex());
    if (launcher.rank == 0) {
      write_atomically(path, [&](std::ostream& out) { out.write(id.internal, sizeof id.internal); });
      written_ = path;
      return;
    }
    const auto start = std::chrono::steady_clock::now();
    while (!std::ifstream(path, std::ios::binary).read(id.internal, sizeof id.internal)) {
      if (std::chrono::steady_clock::now() - start > options.deadline) {
        throw Error("rank {} waited {} s for {}: all ranks must see that folder", launcher.rank,
                    options.deadline.count(), path.string());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  ~NcclAddress() {
    if (!written_.empty()) ::unlink(written_.c_str());
  }
  NcclAddress(const NcclAddress&) = delete;
  NcclAddress& operator=(const NcclAddress&) = delete;

  ncclUniqueId id{};

 private:
  std::filesystem::path written_;
};

}  // namespace lockstep::cuda
