lockstep_program(load_clips SOURCES load_clips.cpp LINK lockstep::video)
lockstep_program(convolution SOURCES convolution.cpp)
