// Each mistake must give one short error. CMakeLists.txt says what it must contain. With none chosen, all is well.
#include "lockstep/runtime/network.hpp"

using namespace lockstep;

using Block = Sequential<Conv3d<3, 3, 3, 8, Valid>, ReLU, MaxPool3d<2, 2, 2>>;
using Clip = Input<8, 16, 16, 3>;

#if defined(DENSE_WITHOUT_FLATTEN)
using Net = Network<Clip, Block, Dense<6>>;
#elif defined(TOO_DEEP)
using Net = Network<Clip, Block, Block, Block, GlobalAvgPool, Dense<6>>;
#elif defined(WRONG_RANK)
using Net = Network<Clip, Conv2d<3, 3, 8>>;
#elif defined(STRIDE_WITHOUT_PADDING)
using Net = Network<Clip, ReLU, Conv3d<3, 3, 3, 8, Stride<2>>>;
#elif defined(OVERLAP_WITHOUT_PADDING)
using Net = Network<Clip, MaxPool3d<3, 3, 3, Stride<2>>>;
#elif defined(GROUPS)
using Net = Network<Clip, Conv3d<1, 1, 1, 8, Groups<2>>>;
#elif defined(BRANCHES)
using Net = Network<Clip, Residual<Conv3d<3, 3, 3, 8>>>;
#elif defined(FOREIGN_OPTION)
using Net = Network<Clip, MaxPool3d<2, 2, 2, NoBias>>;
#elif defined(NO_INPUT)
using Net = Network<Block, GlobalAvgPool>;
#else
using Net = Network<Clip, Block, GlobalAvgPool, Dense<6>>;
#endif

Inputs use(const Net& net) {
#if defined(WRONG_TENSOR)
  return net.inputs(Tensor<float, Dynamic, 8, 16, 16, 1>(2));
#else
  static const Tensor<float, Dynamic, 8, 16, 16, 3> clips(2);
  return net.inputs(clips);
#endif
}
