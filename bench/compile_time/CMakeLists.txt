# A host that builds program.cpp in each way, as targets named WAY-NETWORK. `run` times them.
cmake_minimum_required(VERSION 3.22)
project(compile_time LANGUAGES CXX)

add_compile_options(-march=native -O2)
add_subdirectory(../.. lockstep)

function(add_way way library)
  foreach(network SMALL RESNET_50 INCEPTION_V3)
    add_executable(${way}-${network} program.cpp)
    target_link_libraries(${way}-${network} PRIVATE lockstep::${library})
    target_compile_definitions(${way}-${network} PRIVATE ${network})
    target_compile_options(${way}-${network} PRIVATE ${ARGN})
  endforeach()
endfunction()

add_way(header-only lockstep)
add_way(prebuilt prebuilt)
add_way(precompiled precompiled)
add_way(precompiled-debug precompiled -O0 -g)

# The other architectures, as targets such as precompiled-X3dS.
foreach(model X3dS X3dL SlowFastR50 MViTv2S VideoMaeSmall ViTSmall DinoV2Small ConvNeXtTiny MobileNetV3Small TsmResNet50
        UNet3d)
  add_executable(precompiled-${model} program.cpp)
  target_link_libraries(precompiled-${model} PRIVATE lockstep::precompiled)
  target_compile_definitions(precompiled-${model} PRIVATE MODEL=${model})
endforeach()

add_executable(libraries libraries.cpp)
target_link_libraries(libraries PRIVATE lockstep::lockstep)
