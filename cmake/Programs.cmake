# How this project's own tests, examples and benchmarks are compiled. None of it reaches users' targets.

option(LOCKSTEP_NATIVE "Compile for this machine's instruction set" ON)
set(LOCKSTEP_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

find_path(LOCKSTEP_CLI11_DIR CLI/CLI.hpp REQUIRED)
find_path(LOCKSTEP_DOCTEST_DIR doctest/doctest.h REQUIRED)

set(quiet -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  list(APPEND quiet -Wno-array-bounds -Wno-stringop-overflow) # false alarms in fmt 9's big integers
endif()
set(flags -Wall -Wextra -Wpedantic -Wconversion -Werror ${quiet} -ffp-contract=fast)
if(LOCKSTEP_NATIVE)
  list(APPEND flags -march=native)
endif()
add_library(lockstep_settings INTERFACE)
if(LOCKSTEP_SANITIZE)
  list(APPEND flags -Og -g1 -fsanitize=${LOCKSTEP_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(lockstep_settings INTERFACE -fsanitize=${LOCKSTEP_SANITIZE})
endif()
target_compile_options(lockstep_settings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
target_include_directories(lockstep_settings SYSTEM INTERFACE ${LOCKSTEP_CLI11_DIR} ${LOCKSTEP_DOCTEST_DIR})
target_link_libraries(lockstep_settings INTERFACE lockstep::lockstep lockstep_fmt)
target_link_libraries(lockstep_prebuilt PRIVATE lockstep_settings)

if(TARGET lockstep::cuda)
  set(host_flags -Wall -Wextra -Werror ${quiet})
  list(TRANSFORM host_flags PREPEND -Xcompiler=)
  target_compile_options(lockstep_settings INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;${host_flags}>")
  target_link_libraries(lockstep_prebuilt_cuda PRIVATE lockstep_settings)
endif()

# lockstep_add_cuda(NAME file.cu) gives a program its GPU half, if CUDA was found.
function(lockstep_add_cuda name source)
  if(TARGET ${name} AND TARGET lockstep::prebuilt_cuda)
    target_sources(${name} PRIVATE ${source})
    target_link_libraries(${name} PRIVATE lockstep::prebuilt_cuda)
    target_compile_definitions(${name} PRIVATE LOCKSTEP_WITH_CUDA)
  endif()
endfunction()

# lockstep_use(NAME mpi LOCKSTEP_WITH_MPI) links an optional part, if it was found, and defines the macro.
function(lockstep_use name part macro)
  if(TARGET ${name} AND TARGET lockstep::${part})
    target_link_libraries(${name} PRIVATE lockstep::${part})
    target_compile_definitions(${name} PRIVATE ${macro})
  endif()
endfunction()

# lockstep_program(NAME SOURCES file... [LINK target...]); left out if it links an optional part that was not found.
function(lockstep_program name)
  cmake_parse_arguments(program "" "" "SOURCES;LINK" ${ARGN})
  foreach(library IN LISTS program_LINK)
    if(library MATCHES "^lockstep::(image|video|mpi|cuda|prebuilt_cuda)$" AND NOT TARGET ${library})
      message(STATUS "lockstep: leaving out ${name}, which needs ${library}")
      return()
    endif()
  endforeach()
  add_executable(${name} ${program_SOURCES})
  target_link_libraries(${name} PRIVATE lockstep_settings ${program_LINK})
endfunction()
