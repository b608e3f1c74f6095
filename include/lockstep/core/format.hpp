// Brings in fmt.
#pragma once

// fmt 9 drops constexpr under nvcc but keeps the consteval checks that need it.
#if defined(__NVCC__) && !defined(FMT_USE_CONSTEXPR)
#define FMT_USE_CONSTEXPR 1
#endif

#include <fmt/format.h>
