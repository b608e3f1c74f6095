// Lets heavy code be compiled once, in `lockstep::prebuilt`, or else in each unit that uses it.
//
// A light header declares a function as `LOCKSTEP_COMPILED`, and ends by including the header that defines it, unless
// `LOCKSTEP_PREBUILT` is set. A unit in cmake/prebuilt/ includes the defining header for the library. Such units
// also have `LOCKSTEP_INSIDE_PREBUILT` set.
#pragma once

#ifdef LOCKSTEP_PREBUILT
#define LOCKSTEP_COMPILED
#else
#define LOCKSTEP_COMPILED inline
#endif
