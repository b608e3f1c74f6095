// The list of the library's own operations, whose kernels can be built ahead of time.
#pragma once

#include "lockstep/core/type_list.hpp"
#include "lockstep/ops/attention.hpp"
#include "lockstep/ops/batch_norm.hpp"
#include "lockstep/ops/convolution.hpp"
#include "lockstep/ops/dropout.hpp"
#include "lockstep/ops/elementwise.hpp"
#include "lockstep/ops/embedding.hpp"
#include "lockstep/ops/input.hpp"
#include "lockstep/ops/layer_norm.hpp"
#include "lockstep/ops/local_response_norm.hpp"
#include "lockstep/ops/lstm.hpp"
#include "lockstep/ops/mask_padding.hpp"
#include "lockstep/ops/matmul.hpp"
#include "lockstep/ops/overlap_add.hpp"
#include "lockstep/ops/pool.hpp"
#include "lockstep/ops/positions.hpp"
#include "lockstep/ops/reduce.hpp"
#include "lockstep/ops/resample.hpp"
#include "lockstep/ops/sources.hpp"
#include "lockstep/ops/upsample.hpp"
#include "lockstep/ops/view.hpp"

namespace lockstep::ops {

using BuiltIn =
    TypeList<Input, Convolution, BatchNorm, Activation, MaxPool, AveragePool, GlobalAverage, Elementwise, View,
             Concatenate, Reduce, Softmax, Hardmax, MatMul, Attention, Upsample, Resample, Dropout, DropRow, Sinusoids,
             OneHotDistances, OneHotCoordinates, LocalResponseNorm, GroupNorm, LayerNorm, RmsNorm, Embedding,
             LstmRecurrence, OverlapAdd, Parameter, OneHot, Detach, WholeBatch, OwnPlace, MaskPadding>;

}  // namespace lockstep::ops
