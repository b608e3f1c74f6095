lockstep_test(cpu_kernels OPTIMISED SOURCES allocation_count.cpp convolution_test.cpp threads_test.cpp vector_test.cpp)
