// Each mistake must give one short error. CMakeLists.txt says what it must contain. With none chosen, all is well.
#include "lockstep/lockstep.hpp"

using namespace lockstep;

using Block = Sequential<Conv3d<3, 3, 3, 8, Valid>, ReLU, MaxPool3d<2, 2, 2>>;
using Clip = Input<8, 16, 16, 3>;

struct Written {
  static constexpr auto forward(auto x) {
#if defined(BROADCAST)
    return layer<ReLU>(x + mean<3>(x));
#elif defined(MATMUL)
    return softmax(matmul(x, x));
#elif defined(ATTENTION)
    return attention(x, slice<3, 0, 4>(x), x);
#elif defined(RESHAPE)
    return reshape<5, -1>(x);
#elif defined(LAYER_IN_FORWARD)
    return layer<"conv", Conv2d<3, 3, 8>>(x);
#elif defined(NO_NAME)
    return layer<Dense<4>>(x);
#elif defined(SHARED_NAME)
    return layer<"fc", Dense<4>>(layer<"fc", Dense<4>>(x));
#else
    return x * 2;
#endif
  }
};

#if defined(TOO_DEEP)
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
using Net = Network<Clip, Block, Written, GlobalAvgPool, Dense<6>>;
#endif

float use(Net& net) {
#if defined(WRONG_TENSOR)
  const Tensor<float, Dynamic, 8, 16, 16, 1> clips(2);
#else
  const Tensor<float, Dynamic, 8, 16, 16, 3> clips(2);
#endif
  return Trainer{net, SoftmaxCrossEntropy{}, SGD{}}.step(clips, Tensor<int, Dynamic>(2));
}
