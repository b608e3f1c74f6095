cmake_minimum_required(VERSION 3.22)
project(lockstep VERSION 0.1.0 LANGUAGES CXX)

option(LOCKSTEP_PROGRAMS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Libraries.cmake)

if(LOCKSTEP_PROGRAMS)
  include(cmake/Programs.cmake)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
