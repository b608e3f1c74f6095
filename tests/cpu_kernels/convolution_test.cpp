#include "lockstep/cpu/convolution.hpp"

#include <doctest/doctest.h>
