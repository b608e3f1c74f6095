# The sanitizers' build has no examples.
if(TARGET predict AND NOT LOCKSTEP_SANITIZE)
  add_test(NAME examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE_DIR:predict>)
endif()
