lockstep_program(frames SOURCES frames.cpp LINK lockstep::prebuilt lockstep::video)
lockstep_program(export_frames SOURCES export_frames.cpp LINK lockstep::prebuilt lockstep::video)

add_library(example_learner STATIC support/learner.cpp)
target_link_libraries(example_learner PUBLIC lockstep_settings lockstep::prebuilt)
lockstep_add_cuda(example_learner support/learner.cu)
lockstep_use(example_learner mpi LOCKSTEP_WITH_MPI)

# Its code only builds graphs, so optimising it would cost much and gain nothing.
add_library(example_backbones STATIC support/backbones.cpp)
target_link_libraries(example_backbones PUBLIC lockstep_settings lockstep::prebuilt)
target_compile_options(example_backbones PRIVATE -Og)

# lockstep_example(NAME [file...]) builds NAME.cpp, for every device that was found.
function(lockstep_example name)
  lockstep_program(${name} SOURCES ${name}.cpp ${ARGN} LINK example_learner lockstep::image)
  lockstep_use(${name} video LOCKSTEP_WITH_FFMPEG)
endfunction()

lockstep_example(c3d)
lockstep_example(video_transformer)
lockstep_example(experiments)
lockstep_program(predict SOURCES predict.cpp LINK example_backbones lockstep::video)
lockstep_program(camera SOURCES camera.cpp LINK lockstep::prebuilt)
lockstep_example(cifar10)
lockstep_example(conv_lstm)
lockstep_example(unet)
lockstep_example(finetune)
if(TARGET finetune)
  target_link_libraries(finetune PRIVATE example_backbones)
endif()
if(TARGET lockstep::video)
  lockstep_example(video_qa)
endif()

lockstep_program(extend SOURCES extend.cpp LINK lockstep::prebuilt)
