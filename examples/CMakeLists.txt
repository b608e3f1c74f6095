lockstep_program(frames SOURCES frames.cpp LINK lockstep::video)
lockstep_program(export_frames SOURCES export_frames.cpp LINK lockstep::video)
