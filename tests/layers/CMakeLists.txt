lockstep_test(layers SOURCES gradients_test.cpp)
