lockstep_test(trainer SOURCES trainer_test.cpp ../optim/recipes_test.cpp ../step/step_test.cpp ../loss/padding_test.cpp LINK lockstep::prebuilt)
target_compile_definitions(trainer_test PRIVATE LOCKSTEP_TESTS="${PROJECT_SOURCE_DIR}/tests")

if(NOT LOCKSTEP_SANITIZE)  # a sanitizer has its own allocator and memory
  lockstep_test(memory SOURCES memory_test.cpp LINK lockstep::prebuilt)
endif()
