lockstep_test(models SOURCES weights_test.cpp questions_test.cpp LINK lockstep::prebuilt lockstep::image)
# The sanitizers' build has no examples.
if(TARGET video_qa AND NOT LOCKSTEP_SANITIZE)
  add_test(NAME pretrained_examples
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-examples $<TARGET_FILE_DIR:video_qa> $<TARGET_FILE:models_test>)
endif()
