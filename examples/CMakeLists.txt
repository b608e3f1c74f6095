lockstep_program(frames SOURCES frames.cpp LINK lockstep::video)
lockstep_program(export_frames SOURCES export_frames.cpp LINK lockstep::video)

lockstep_program(c3d SOURCES c3d.cpp LINK cpu_kernels lockstep::image)
lockstep_add_cuda(c3d c3d.cu)
if(TARGET lockstep::video)
  target_link_libraries(c3d PRIVATE lockstep::video)
  target_compile_definitions(c3d PRIVATE LOCKSTEP_WITH_FFMPEG)
endif()
