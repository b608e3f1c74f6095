// The published architectures have their packages' numbers of parameters, and fit where a backbone should.
#include "lockstep/models/models.hpp"

using namespace lockstep;
using namespace lockstep::models;

static_assert(ViTSmall<>::parameter_count == 22'050'664);
static_assert(ViTBase<>::parameter_count == 86'567'656);
static_assert(DinoV2Small<>::parameter_count == 22'441'192);
static_assert(ConvNeXtTiny<>::parameter_count == 28'589'128);
static_assert(MobileNetV3Small<>::parameter_count == 2'542'856);
static_assert(X3dS<>::parameter_count == 3'794'274);
static_assert(X3dL<>::parameter_count == 6'153'384);
static_assert(SlowFastR50<>::parameter_count == 34'566'488);
static_assert(VideoMaeSmall<>::parameter_count == 22'033'936);
static_assert(MViTv2S<>::parameter_count == 34'537'744);
static_assert(TsmResNet50<1000>::parameter_count == 25'557'032);
