// InceptionV3 (Szegedy and others, 2015) without its auxiliary head, with the keys of torchvision and timm.
#pragma once

#include "lockstep/models/backbone.hpp"

namespace lockstep::models {

namespace inception {
/// Convolution, batch norm and ReLU. It is a struct because nvcc 13 cannot pass a `Name` through an alias template.
template <Name Key, int Height, int Width, int Channels, class... Options>
struct Unit : Named<Key, Sequential<Named<"conv", Conv2d<Height, Width, Channels, NoBias, He, Options...>>,
                                    Named<"bn", BatchNormWith<Epsilon<0.001>>>, ReLU>> {};

template <Name Key, int Channels>
struct Halve : Unit<Key, 3, 3, Channels, Stride<2>, Valid> {};

using HalvingPool = MaxPool2d<3, 3, Stride<2>, Valid>;

template <int Channels>
struct Pooled : Splice<AvgPool2d<3, 3, Stride<1>, Pad<1>>, Unit<"branch_pool", 1, 1, Channels>> {};

using DoubleStart = Splice<Unit<"branch3x3dbl_1", 1, 1, 64>, Unit<"branch3x3dbl_2", 3, 3, 96>>;

template <int PoolChannels>
struct A : Concat<Unit<"branch1x1", 1, 1, 64>, Splice<Unit<"branch5x5_1", 1, 1, 48>, Unit<"branch5x5_2", 5, 5, 64>>,
                  Splice<DoubleStart, Unit<"branch3x3dbl_3", 3, 3, 96>>, Pooled<PoolChannels>> {};

struct B : Concat<Halve<"branch3x3", 384>, Splice<DoubleStart, Halve<"branch3x3dbl_3", 96>>, HalvingPool> {};

template <int Width>
struct C
    : Concat<Unit<"branch1x1", 1, 1, 192>,
             Splice<Unit<"branch7x7_1", 1, 1, Width>, Unit<"branch7x7_2", 1, 7, Width>, Unit<"branch7x7_3", 7, 1, 192>>,
             Splice<Unit<"branch7x7dbl_1", 1, 1, Width>, Unit<"branch7x7dbl_2", 7, 1, Width>,
                    Unit<"branch7x7dbl_3", 1, 7, Width>, Unit<"branch7x7dbl_4", 7, 1, Width>,
                    Unit<"branch7x7dbl_5", 1, 7, 192>>,
             Pooled<192>> {};

struct D : Concat<Splice<Unit<"branch3x3_1", 1, 1, 192>, Halve<"branch3x3_2", 320>>,
                  Splice<Unit<"branch7x7x3_1", 1, 1, 192>, Unit<"branch7x7x3_2", 1, 7, 192>,
                         Unit<"branch7x7x3_3", 7, 1, 192>, Halve<"branch7x7x3_4", 192>>,
                  HalvingPool> {};

template <Name Across, Name Down>
struct Fork : Unnumbered<Concat<Unit<Across, 1, 3, 384>, Unit<Down, 3, 1, 384>>> {};

struct E
    : Concat<Unit<"branch1x1", 1, 1, 320>, Splice<Unit<"branch3x3_1", 1, 1, 384>, Fork<"branch3x3_2a", "branch3x3_2b">>,
             Splice<Unit<"branch3x3dbl_1", 1, 1, 448>, Unit<"branch3x3dbl_2", 3, 3, 384>,
                    Fork<"branch3x3dbl_3a", "branch3x3dbl_3b">>,
             Pooled<192>> {};

using Stem = Splice<Halve<"Conv2d_1a_3x3", 32>, Unit<"Conv2d_2a_3x3", 3, 3, 32, Valid>, Unit<"Conv2d_2b_3x3", 3, 3, 64>,
                    HalvingPool, Unit<"Conv2d_3b_1x1", 1, 1, 80>, Unit<"Conv2d_4a_3x3", 3, 3, 192, Valid>, HalvingPool>;
}  // namespace inception

/// An image of 75x75 or more to 2,048 features.
struct InceptionV3Backbone
    : Splice<inception::Stem, Named<"Mixed_5b", inception::A<32>>, Named<"Mixed_5c", inception::A<64>>,
             Named<"Mixed_5d", inception::A<64>>, Named<"Mixed_6a", inception::B>, Named<"Mixed_6b", inception::C<128>>,
             Named<"Mixed_6c", inception::C<160>>, Named<"Mixed_6d", inception::C<160>>,
             Named<"Mixed_6e", inception::C<192>>, Named<"Mixed_7a", inception::D>, Named<"Mixed_7b", inception::E>,
             Named<"Mixed_7c", inception::E>, GlobalAvgPool> {
  static constexpr Dims sample{299, 299, 3};
  /// Pixels run from -1 to 1. torchvision reaches the same in two steps: ImageNet's statistics, then `transform_input`.
  static constexpr Normalisation normalisation{{0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
};

template <int Classes = 1000, int Height = 299, int Width = 299>
using InceptionV3 = Network<Input<Height, Width, 3>, InceptionV3Backbone, Dropout<0.5>, Named<"fc", Dense<Classes>>>;

}  // namespace lockstep::models
