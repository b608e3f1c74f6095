lockstep_test(cpu_kernels SOURCES allocation_count.cpp convolution_test.cpp threads_test.cpp vector_test.cpp)
