// The CPU's own kernels for pools and for layers that only move elements, built once for all programs.
#include "lockstep/cpu/layer_kernels.hpp"
