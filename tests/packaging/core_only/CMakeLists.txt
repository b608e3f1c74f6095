# A host that needs only the core, and builds one unit for two instruction sets.
cmake_minimum_required(VERSION 3.22)
project(core_only LANGUAGES CXX)

find_package(lockstep REQUIRED)

foreach(set plain native)
  add_library(${set} OBJECT train.cpp)
  target_link_libraries(${set} PRIVATE lockstep::lockstep)
  target_compile_definitions(${set} PRIVATE TRAIN=train_${set})
endforeach()
target_compile_options(native PRIVATE -march=native)

add_executable(plain_first main.cpp $<TARGET_OBJECTS:plain> $<TARGET_OBJECTS:native>)
add_executable(native_first main.cpp $<TARGET_OBJECTS:native> $<TARGET_OBJECTS:plain>)
