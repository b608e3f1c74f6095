add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC lockstep_settings)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
# A test's own code compiles in half the time at -Og. The kernels that it links stay optimised.
target_compile_options(test_main PUBLIC $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:$<TARGET_PROPERTY:OPTIMISED>>>>:-Og>)

add_library(layer_cases STATIC support/block_cases.cpp support/layer_cases.cpp support/operation_cases.cpp)
target_link_libraries(layer_cases PUBLIC test_main lockstep::prebuilt)

# lockstep_test(NAME [OPTIMISED] SOURCES file... [LINK target...]) makes the program NAME_test.
# OPTIMISED is for one that compiles kernels itself. One that exits with 77 is reported as skipped.
function(lockstep_test name)
  cmake_parse_arguments(test OPTIMISED "" "" ${ARGN})
  lockstep_program(${name}_test ${test_UNPARSED_ARGUMENTS} LINK test_main)
  if(TARGET ${name}_test)
    set_target_properties(${name}_test PROPERTIES OPTIMISED ${test_OPTIMISED})
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

find_program(LOCKSTEP_CLANG NAMES clang++-16 clang++-17 clang++-18 clang++-19 clang++-22) # the second compiler
find_program(LOCKSTEP_FFMPEG_PROGRAM ffmpeg)
find_program(LOCKSTEP_GIT git)

# lockstep_tests_run(VARIABLE test...) is for tests that run the program which VARIABLE locates. Without that program,
# CTest lists them as not run.
function(lockstep_tests_run program)
  foreach(test IN LISTS ARGN)
    if(TEST ${test} AND NOT ${program})
      message(STATUS "lockstep: disabling the test ${test}, since ${program} was not found")
      set_tests_properties(${test} PROPERTIES DISABLED ON)
    endif()
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
