lockstep_test(cpu_backend SOURCES backend_test.cpp LINK cpu_kernels)
