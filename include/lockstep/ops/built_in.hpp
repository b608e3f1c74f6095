// The list of the library's own operations, whose kernels can be built ahead of time.
#pragma once

#include "lockstep/core/type_list.hpp"
#include "lockstep/ops/activation.hpp"
#include "lockstep/ops/batch_norm.hpp"
#include "lockstep/ops/convolution.hpp"
#include "lockstep/ops/dropout.hpp"
#include "lockstep/ops/embedding.hpp"
#include "lockstep/ops/input.hpp"
#include "lockstep/ops/layer_norm.hpp"
#include "lockstep/ops/local_response_norm.hpp"
#include "lockstep/ops/lstm.hpp"
#include "lockstep/ops/movement.hpp"
#include "lockstep/ops/overlap_add.hpp"
#include "lockstep/ops/pool.hpp"

namespace lockstep::ops {

using BuiltIn = TypeList<Input, Convolution, BatchNorm, Activation, MaxPool, AveragePool, GlobalAverage, Flatten, Add,
                         Concatenate, Upsample, Dropout, LocalResponseNorm, GroupNorm, LayerNorm, Pointwise<Sigmoid>,
                         Pointwise<Tanh>, Pointwise<Silu>, Pointwise<Gelu>, Embedding, LstmRecurrence, OverlapAdd>;

}  // namespace lockstep::ops
