lockstep_test(network SOURCES network_test.cpp LINK lockstep::prebuilt)
