if(LOCKSTEP_SANITIZE)  # that build has no examples
  return()
endif()

lockstep_test(backbones SOURCES backbones_test.cpp LINK example_backbones)

add_test(NAME extend COMMAND extend)
if(TARGET predict)
  add_test(NAME examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE_DIR:predict>)
  lockstep_tests_run(LOCKSTEP_FFMPEG_PROGRAM examples)
endif()
if(TARGET video_qa)
  add_test(NAME pretrained_examples
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-pretrained $<TARGET_FILE_DIR:video_qa> $<TARGET_FILE:models_test>)
endif()
