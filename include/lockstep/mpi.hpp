// Data-parallel training on the CPUs of several processes or machines.
#pragma once

#include "lockstep/lockstep.hpp"
#include "lockstep/parallel/mpi_all_reduce.hpp"
