// The CPU's convolutions, built once for all programs.
#include "lockstep/cpu/convolution/choose_kernel.hpp"
