# The targets that users link, in the source tree and once installed. Each exists only if what it stands on is found.
# To use a folder of headers in place of system packages, add the folder above `include` to CMAKE_PREFIX_PATH.
#
# Set `lockstep_include` to the headers' folder and `lockstep_wanted` to the components to look for.

# lockstep_library(NAME [HEADERS header...] [LIBRARIES name...] [LINK target...]) makes lockstep::NAME, or adds to
# `lockstep_missing`. LIBRARIES are C libraries to find and link.
function(lockstep_library name)
  cmake_parse_arguments(needed "" "" "HEADERS;LIBRARIES;LINK" ${ARGN})
  set(folders "")
  set(missing "")
  foreach(header IN LISTS needed_HEADERS)
    string(REGEX REPLACE "[/.].*" "" package ${header})
    string(TOUPPER ${package} package)
    find_path(LOCKSTEP_${package}_DIR ${header} PATH_SUFFIXES eigen3)
    list(APPEND folders ${LOCKSTEP_${package}_DIR})
    if(NOT EXISTS ${LOCKSTEP_${package}_DIR}/${header}) # the folder may be cached, from another of its headers
      list(APPEND missing "<${header}>")
    endif()
  endforeach()
  foreach(library IN LISTS needed_LINK)
    if(NOT TARGET ${library})
      list(APPEND missing ${library})
    endif()
  endforeach()
  foreach(library IN LISTS needed_LIBRARIES)
    string(TOUPPER ${library} package)
    find_library(LOCKSTEP_${package}_LIBRARY ${library})
    list(APPEND needed_LINK ${LOCKSTEP_${package}_LIBRARY})
    if(NOT LOCKSTEP_${package}_LIBRARY)
      list(APPEND missing lib${library})
    endif()
  endforeach()
  if(missing)
    list(JOIN missing ", " missing)
    set(lockstep_missing "${lockstep_missing}lockstep::${name} needs ${missing}. " PARENT_SCOPE)
    return()
  endif()

  # An imported target's headers count as the system's, so that a host's warning flags do not apply to them.
  if(LOCKSTEP_PROGRAMS)
    add_library(lockstep_${name} INTERFACE)
    add_library(lockstep::${name} ALIAS lockstep_${name})
    set(target lockstep_${name})
  else()
    add_library(lockstep::${name} INTERFACE IMPORTED GLOBAL)
    set(target lockstep::${name})
  endif()
  target_link_libraries(${target} INTERFACE ${needed_LINK})
  target_include_directories(${target} SYSTEM INTERFACE ${folders})
  set(made ${target} PARENT_SCOPE)
endfunction()

if(NOT TARGET lockstep::lockstep)
  find_package(Threads QUIET)
  lockstep_library(lockstep HEADERS Eigen/Core fmt/format.h nlohmann/json.hpp protozero/pbf_writer.hpp
    stb/stb_image_write.h LINK Threads::Threads)
  if(NOT TARGET lockstep::lockstep)
    return()
  endif()
  target_include_directories(${made} INTERFACE ${lockstep_include})
  target_compile_features(${made} INTERFACE cxx_std_20)
endif()

if(("image" IN_LIST lockstep_wanted OR "video" IN_LIST lockstep_wanted) AND NOT TARGET lockstep::image)
  lockstep_library(image HEADERS stb/stb_image.h csv.h utf8proc.h LIBRARIES csv utf8proc LINK lockstep::lockstep)
endif()

if("video" IN_LIST lockstep_wanted AND NOT TARGET lockstep::video)
  find_package(PkgConfig QUIET)
  if(PkgConfig_FOUND)
    pkg_check_modules(LOCKSTEP_FFMPEG QUIET IMPORTED_TARGET GLOBAL
      libavformat>=59.27 libavcodec libavutil libswscale) # that of FFmpeg 5.1
  endif()
  if(LOCKSTEP_FFMPEG_FOUND)
    lockstep_library(video LINK lockstep::image PkgConfig::LOCKSTEP_FFMPEG)
  else()
    string(APPEND lockstep_missing "lockstep::video needs pkg-config, and FFmpeg 5.1 or later with its headers. ")
  endif()
endif()

if("mpi" IN_LIST lockstep_wanted AND NOT TARGET lockstep::mpi)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND) # FindMPI makes its target even when it finds nothing
    lockstep_library(mpi LINK lockstep::lockstep MPI::MPI_CXX)
  else()
    string(APPEND lockstep_missing "lockstep::mpi needs MPI with its headers. ")
  endif()
endif()

if("cuda" IN_LIST lockstep_wanted AND NOT TARGET lockstep::cuda)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
endif()

if("prebuilt" IN_LIST lockstep_wanted OR "precompiled" IN_LIST lockstep_wanted OR TARGET lockstep::prebuilt)
  include(${CMAKE_CURRENT_LIST_DIR}/Prebuilt.cmake)
endif()
