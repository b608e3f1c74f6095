lockstep_test(models SOURCES architectures_test.cpp weights_test.cpp tuning_test.cpp questions_test.cpp LINK layer_cases lockstep::prebuilt lockstep::image)
