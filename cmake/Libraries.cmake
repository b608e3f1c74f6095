# The header-only targets that users link. Each optional one exists only if what it stands on is found.
# To use a folder of headers in place of system packages, add the folder above `include` to CMAKE_PREFIX_PATH.

function(lockstep_library name)
  add_library(lockstep_${name} INTERFACE)
  add_library(lockstep::${name} ALIAS lockstep_${name})
  target_link_libraries(lockstep_${name} INTERFACE ${ARGN})
endfunction()

find_package(Threads REQUIRED)
find_path(LOCKSTEP_EIGEN_DIR Eigen/Core PATH_SUFFIXES eigen3 REQUIRED)
find_path(LOCKSTEP_FMT_DIR fmt/format.h REQUIRED)
find_path(LOCKSTEP_JSON_DIR nlohmann/json.hpp REQUIRED)

lockstep_library(lockstep Threads::Threads)
target_include_directories(lockstep_lockstep INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(lockstep_lockstep SYSTEM INTERFACE
  ${LOCKSTEP_EIGEN_DIR} ${LOCKSTEP_FMT_DIR} ${LOCKSTEP_JSON_DIR})
target_compile_features(lockstep_lockstep INTERFACE cxx_std_20)
target_compile_definitions(lockstep_lockstep INTERFACE FMT_HEADER_ONLY)

find_path(LOCKSTEP_STB_DIR stb/stb_image.h)
find_path(LOCKSTEP_CSV_DIR libfccp/csv.h)
if(LOCKSTEP_STB_DIR AND LOCKSTEP_CSV_DIR)
  lockstep_library(image lockstep::lockstep)
  target_include_directories(lockstep_image SYSTEM INTERFACE ${LOCKSTEP_STB_DIR} ${LOCKSTEP_CSV_DIR})
endif()

find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(LOCKSTEP_FFMPEG IMPORTED_TARGET GLOBAL libavformat libavcodec libavutil libswscale)
endif()
if(LOCKSTEP_FFMPEG_FOUND AND TARGET lockstep::image)
  lockstep_library(video lockstep::image PkgConfig::LOCKSTEP_FFMPEG)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  lockstep_library(mpi lockstep::lockstep MPI::MPI_CXX)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
