if(LOCKSTEP_SANITIZE)  # that build has no examples
  return()
endif()

add_test(NAME extend COMMAND extend)
if(TARGET predict)
  add_test(NAME examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE_DIR:predict>)
endif()
