lockstep_program(frames SOURCES frames.cpp LINK lockstep::video)
lockstep_program(export_frames SOURCES export_frames.cpp LINK lockstep::video)

lockstep_program(c3d SOURCES c3d.cpp LINK cpu_kernels lockstep::image)
lockstep_add_cuda(c3d c3d.cu)
lockstep_use(c3d video LOCKSTEP_WITH_FFMPEG)
lockstep_use(c3d mpi LOCKSTEP_WITH_MPI)
