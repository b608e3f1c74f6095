lockstep_program(parallel_test SOURCES parallel_test.cpp LINK test_main lockstep::prebuilt)
add_test(NAME parallel_threads COMMAND parallel_test --test-suite=threads)
lockstep_use(parallel_test mpi LOCKSTEP_WITH_MPI)

if(TARGET lockstep::mpi)
  # Open MPI asks before it runs as root or with more processes than cores, and frees little of its own memory.
  set(launch ${CMAKE_COMMAND} -E env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    ASAN_OPTIONS=detect_leaks=0 ${MPIEXEC_EXECUTABLE} -n)
  foreach(processes 2 3)
    add_test(NAME parallel_mpi_${processes} COMMAND ${launch} ${processes} $<TARGET_FILE:parallel_test> --test-suite=mpi)
  endforeach()

  function(fault_test fault message)
    add_test(NAME parallel_fault_${fault} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fault ${fault} ${message}
      ${launch} 2 $<TARGET_FILE:parallel_test> --test-suite=faults)
  endfunction()
  fault_test(throw "label 99 at index 3 is out of range")
  fault_test(kill "signal 9")
  fault_test(stall "rank 0 waited 8 s for another rank")
  fault_test(model "ranks 0 and 1 disagree on the model")
  fault_test(optimizer "ranks 0 and 1 disagree on the seed, the loss, the optimizer")
  fault_test(data "ranks 0 and 1 disagree on the data set")

  get_directory_property(launched TESTS)
  list(FILTER launched INCLUDE REGEX "mpi|fault")
  lockstep_tests_run(MPIEXEC_EXECUTABLE ${launched})
endif()
