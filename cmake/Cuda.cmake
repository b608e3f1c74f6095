# lockstep::cuda, if there is a CUDA compiler with cuDNN and NCCL. Those two are looked for in the toolkit, in the
# system, and among the NVIDIA wheels of the first python3 on the path.

option(LOCKSTEP_CUDA "Look for CUDA" ON)
if(NOT LOCKSTEP_CUDA)
  return()
endif()

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "lockstep: no CUDA toolkit, so no GPU back end")
  return()
endif()

execute_process(COMMAND python3 -c "import nvidia; print(*nvidia.__path__, sep=';', end='')"
  OUTPUT_VARIABLE wheels ERROR_QUIET)
set(missing "")
set(only "")
set(hints HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_DIR})
function(lockstep_find_nvidia name wheel header)
  list(TRANSFORM wheels APPEND /${wheel} OUTPUT_VARIABLE folders)
  find_path(LOCKSTEP_${name}_DIR ${header} ${hints} PATHS ${folders} PATH_SUFFIXES include ${only})
  find_library(LOCKSTEP_${name}_LIBRARY NAMES ${ARGN}
    ${hints} PATHS ${folders} PATH_SUFFIXES lib ${only})
  if(NOT LOCKSTEP_${name}_DIR OR NOT LOCKSTEP_${name}_LIBRARY)
    set(missing ${missing} ${name} PARENT_SCOPE)
  endif()
endfunction()
lockstep_find_nvidia(CUBLASLT cu${CUDAToolkit_VERSION_MAJOR} cublasLt.h cublasLt libcublasLt.so.${CUDAToolkit_VERSION_MAJOR})
lockstep_find_nvidia(CUDNN cudnn cudnn.h cudnn libcudnn.so.9)
lockstep_find_nvidia(NCCL nccl nccl.h nccl libnccl.so.2)

function(lockstep_cudnn_is_old result)
  file(READ ${LOCKSTEP_CUDNN_DIR}/cudnn_version.h text)
  string(REGEX MATCH "CUDNN_MAJOR ([0-9]+)[^0-9]*CUDNN_MINOR ([0-9]+)" text "${text}")
  if("${CMAKE_MATCH_1}.${CMAKE_MATCH_2}" VERSION_LESS 9.15)
    set(${result} TRUE PARENT_SCOPE)
  endif()
endfunction()
if(NOT missing)
  lockstep_cudnn_is_old(installed_is_old)
endif()
if(installed_is_old) # a wheel may have a newer one
  unset(LOCKSTEP_CUDNN_DIR CACHE)
  unset(LOCKSTEP_CUDNN_LIBRARY CACHE)
  set(hints "")
  set(only NO_DEFAULT_PATH)
  lockstep_find_nvidia(CUDNN cudnn cudnn.h libcudnn.so.9)
  if(NOT missing)
    lockstep_cudnn_is_old(wheel_is_old)
  endif()
  if(missing OR wheel_is_old)
    set(missing "cuDNN 9.15 or later")
  endif()
endif()
if(missing)
  message(STATUS "lockstep: found CUDA but not ${missing}, so no GPU back end")
  return()
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "The GPUs to compile for")
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  enable_language(CUDA)
endif()

lockstep_library(cuda lockstep::lockstep CUDA::cudart_static
  ${LOCKSTEP_CUBLASLT_LIBRARY} ${LOCKSTEP_CUDNN_LIBRARY} ${LOCKSTEP_NCCL_LIBRARY})
target_include_directories(lockstep_cuda SYSTEM INTERFACE
  ${LOCKSTEP_CUBLASLT_DIR} ${LOCKSTEP_CUDNN_DIR} ${LOCKSTEP_NCCL_DIR})
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # these do not know that nvcc has C++20
  target_compile_options(lockstep_cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
else()
  target_compile_features(lockstep_cuda INTERFACE cuda_std_20)
endif()
# The first lets the GPU run constexpr functions. The second quiets a remark on fmt's long double.
target_compile_options(lockstep_cuda INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-diag-suppress=20208>")
