// Counts this program's calls of `operator new`, on all threads.
#pragma once

#include "lockstep/core/shape.hpp"

namespace lockstep::test {

Index allocation_count();

}  // namespace lockstep::test
