// The GPU trainers of c3d.cpp.
#include "support/gpu_trainer.cuh"

using namespace lockstep;

template Trainer<models::C3dSmall<Dynamic, Dynamic>> example::gpu_trainer(models::C3dSmall<Dynamic, Dynamic>&,
                                                                          const Adam&, int);
template Trainer<models::C3d<Dynamic, 10>> example::gpu_trainer(models::C3d<Dynamic, 10>&, const Adam&, int);
template Trainer<models::C3d<Dynamic>> example::gpu_trainer(models::C3d<Dynamic>&, const Adam&, int);
