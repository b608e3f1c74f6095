lockstep_test(cpu_backend SOURCES backend_test.cpp LINK layer_cases lockstep::prebuilt)
