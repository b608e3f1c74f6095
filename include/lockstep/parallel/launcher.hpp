// Where `mpirun` or `srun` has put this process, read from the environment.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <string>

namespace lockstep {

struct Launcher {
  int rank = number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}, 0);
  /// A Slurm allocation alone starts no processes, so only a step's count is read.
  int ranks = number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 1);
  int local_rank = number({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}, 0);
  /// The processes that share this machine's memory limit. Slurm can give each task a limit of its own.
  int local_ranks = std::max(number({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}, 1), 1);

  /// The same in all processes of a job. Empty if the launcher does not name its jobs.
  static std::string job() {
    std::string name;
    for (const char* variable :
         {"OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID"}) {
      if (const char* value = std::getenv(variable)) name.append(value).push_back('/');
    }
    return name;
  }

 private:
  static int number(std::initializer_list<const char*> variables, int otherwise) {
    for (const char* variable : variables) {
      const char* value = std::getenv(variable);
      char* end = nullptr;
      const long parsed = value ? std::strtol(value, &end, 10) : 0;
      if (end != value) return static_cast<int>(parsed);
    }
    return otherwise;
  }
};

}  // namespace lockstep
