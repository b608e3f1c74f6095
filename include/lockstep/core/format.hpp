// Brings in fmt.
#pragma once

// fmt 9 drops constexpr under nvcc but keeps the consteval checks that need it.
#if defined(__NVCC__) && !defined(FMT_USE_CONSTEXPR)
#define FMT_USE_CONSTEXPR 1
#endif

// Nothing needs linking, unless the host has chosen fmt's library: by its macro, or by including fmt first.
#if !defined(FMT_SHARED) && !defined(FMT_VERSION) && !defined(FMT_HEADER_ONLY)
#define FMT_HEADER_ONLY
#endif

#include <fmt/format.h>
