add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC lockstep_settings)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# lockstep_test(NAME SOURCES file... [LINK target...]) makes the program NAME_test.
# One that exits with 77 is reported as skipped.
function(lockstep_test name)
  lockstep_program(${name}_test ${ARGN} LINK test_main)
  if(TARGET ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
