lockstep_test(cpu_kernels SOURCES vector_test.cpp threads_test.cpp convolution_test.cpp)
