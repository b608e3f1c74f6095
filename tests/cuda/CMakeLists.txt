add_library(whole_models STATIC EXCLUDE_FROM_ALL whole_models.cpp)
target_link_libraries(whole_models PUBLIC layer_cases)

lockstep_test(cuda_emulated SOURCES emulated_test.cpp LINK whole_models layer_cases lockstep::cuda)
lockstep_test(cuda_deviceless SOURCES deviceless_test.cpp LINK lockstep::cuda)
lockstep_test(cuda_streams SOURCES streams_test.cpp LINK lockstep::cuda)
lockstep_test(gpu SOURCES bfloat16_test.cu other_precisions_test.cu models_test.cpp
  LINK whole_models layer_cases lockstep::prebuilt_cuda lockstep::prebuilt)
if(TARGET cuda_emulated_test)
  # The grids read and write 16-bit elements through wider types, as CUDA allows if the address is aligned for them.
  target_compile_options(cuda_emulated_test PRIVATE -fno-strict-aliasing -fsanitize=alignment
    -fsanitize-undefined-trap-on-error)
endif()

if(TARGET gpu_test)
  lockstep_program(cuda_header_only SOURCES header_only.cu LINK lockstep::cuda)
  set_target_properties(cuda_header_only PROPERTIES CUDA_ARCHITECTURES 80-virtual)
  target_compile_options(cuda_header_only PRIVATE -Xcompiler=-O0)

  target_compile_options(gpu_test PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>) # for the host's half only
  add_custom_target(gpu_programs DEPENDS gpu_test train_step c3d) # what scripts/gpu-check runs

  # Programs leave these kernels to the library, and only a GPU would notice that one is missing.
  add_test(NAME cuda_prebuilt_kernels COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/has-kernels $<TARGET_FILE:lockstep_prebuilt_cuda>
    SoftmaxCrossEntropy MeanSquaredError SGD Adam Epilogue Lstm)
endif()
