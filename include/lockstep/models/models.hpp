// All the reference models.
#pragma once

#include "lockstep/models/c3d.hpp"
#include "lockstep/models/cifar10.hpp"
#include "lockstep/models/classifier.hpp"
#include "lockstep/models/conv_lstm.hpp"
#include "lockstep/models/inception.hpp"
#include "lockstep/models/resnet.hpp"
#include "lockstep/models/unet.hpp"
#include "lockstep/models/video_resnet.hpp"
