lockstep_test(weights SOURCES published_files_test.cpp LINK lockstep::prebuilt)
