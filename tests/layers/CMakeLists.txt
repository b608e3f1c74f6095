lockstep_test(layers SOURCES gradients_test.cpp sequences_test.cpp LINK layer_cases)
