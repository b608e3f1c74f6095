if(LOCKSTEP_SANITIZE)  # nothing here runs
  return()
endif()

add_library(no_mistake OBJECT mistakes.cpp)
target_link_libraries(no_mistake PRIVATE lockstep_settings lockstep::prebuilt)

set(arguments -std=c++20 -I${PROJECT_SOURCE_DIR}/include -I${LOCKSTEP_FMT_DIR} -I${LOCKSTEP_NLOHMANN_DIR} -DFMT_SHARED -DLOCKSTEP_PREBUILT
  ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp)
set(compile_with_default ${CMAKE_CXX_COMPILER} -fsyntax-only)
if(LOCKSTEP_CLANG)
  set(compile_with_clang ${LOCKSTEP_CLANG} -fsyntax-only)
endif()
if(TARGET lockstep::cuda)
  set(compile_with_nvcc ${CMAKE_CUDA_COMPILER} --expt-relaxed-constexpr -diag-suppress=20208 -x cu -c)
endif()

function(expect_error compilers mistake)
  foreach(compiler IN LISTS compilers)
    if(compile_with_${compiler})
      add_test(NAME error_${compiler}_${mistake} COMMAND ${CMAKE_COMMAND}
        "-DCOMMAND=${compile_with_${compiler}};-D${mistake};${arguments}" "-DEXPECTED=${ARGN}"
        -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
    endif()
  endforeach()
endfunction()

# The layer, its position, the shape it was given, and the problem.
set(all default clang nvcc)
expect_error("${all}" TOO_DEEP Layer<Conv3d<3,3,3,8,Valid>> Position<2,0> Shape<1,3,3,8> window_is_larger_than_input)
expect_error("${all}" WRONG_TENSOR Shape<-1,8,16,16,1> Shape<-1,8,16,16,3>)
expect_error(default WRONG_RANK Layer<Conv2d<3,3,8>> Position<0> Shape<8,16,16,3> wrong_number_of_axes)
expect_error(default STRIDE_WITHOUT_PADDING Layer<Conv3d< Position<1> must_name_same_valid_or_pad)
expect_error(default OVERLAP_WITHOUT_PADDING Layer<MaxPool3d< Position<0> must_name_same_valid_or_pad)
expect_error(default GROUPS Layer<Conv3d< Shape<8,16,16,3> groups_must_divide_channels)
expect_error(default BRANCHES Layer<Residual< Shape<8,16,16,3> branches_differ_in_shape)
expect_error(default FOREIGN_OPTION Layer<MaxPool3d< option_does_not_apply)
expect_error(default NO_INPUT Layer<Conv3d< Position<0,0> no_input_comes_before_it)

# In a `forward`: the function or layer, the type whose `forward` it is, the shapes, and the problem.
expect_error("${all}" BROADCAST function::arithmetic Layer<Written> Shape<3,7,7,8> Shape<3,7,7> do_not_broadcast)
expect_error(default MATMUL function::matmul Layer<Written> Shape<3,7,7,8> inner_extents_differ)
expect_error(default ATTENTION function::attention Shape<3,7,7,8> Shape<3,7,7,4> differ_in_width)
expect_error(default RESHAPE function::reshape Shape<3,7,7,8> Shape<5,-1> number_of_elements_differs)
expect_error(default LAYER_IN_FORWARD Layer<Conv2d<3,3,8>> Layer<Written> Shape<3,7,7,8> wrong_number_of_axes)
expect_error(default NO_NAME Layer<Dense<4>> Layer<Written> give_it_a_name)
expect_error(default SHARED_NAME Layer<Dense<4>> Shape<3,7,7,4> shared_with_other_variables)
