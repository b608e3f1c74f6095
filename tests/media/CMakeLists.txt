# Two units, each with a host's own stb_image beside lockstep's.
lockstep_test(image SOURCES image_test.cpp ../data/layouts/layout_test.cpp LINK lockstep::image)
lockstep_test(video SOURCES video_test.cpp LINK lockstep::prebuilt lockstep::video)
lockstep_tests_run(LOCKSTEP_FFMPEG_PROGRAM video)
if(TARGET video_test)
  target_include_directories(video_test PRIVATE ${PROJECT_SOURCE_DIR}/examples)
endif()
