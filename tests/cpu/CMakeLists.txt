lockstep_test(cpu_backend SOURCES attention_test.cpp backend_test.cpp random_graphs_test.cpp pytorch_values_test.cpp LINK layer_cases lockstep::prebuilt)
add_subdirectory(convolution)
