lockstep_program(runs_test SOURCES runs_test.cpp LINK test_main lockstep::prebuilt lockstep::image)
if(NOT TARGET runs_test)
  return()
endif()
target_compile_definitions(runs_test PRIVATE LOCKSTEP_TESTS="${CMAKE_CURRENT_SOURCE_DIR}/..")
add_test(NAME runs COMMAND runs_test --test-suite-exclude=mpi)

lockstep_use(runs_test mpi LOCKSTEP_WITH_MPI)
if(TARGET lockstep::mpi)
  get_directory_property(launch DIRECTORY ../parallel DEFINITION launch)
  add_test(NAME runs_mpi COMMAND ${launch} 2 $<TARGET_FILE:runs_test> --test-suite=mpi)
  lockstep_tests_run(MPIEXEC_EXECUTABLE runs_mpi)
endif()

# Only linted here: it runs under Clang's libFuzzer.
add_library(fuzz_readers OBJECT EXCLUDE_FROM_ALL fuzz_readers.cpp)
target_include_directories(fuzz_readers PRIVATE ..)
target_link_libraries(fuzz_readers PRIVATE lockstep_settings lockstep::prebuilt lockstep::image)
