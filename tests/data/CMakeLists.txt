lockstep_test(loader SOURCES loader_test.cpp)
lockstep_test(image_set SOURCES image_set_test.cpp LINK lockstep::prebuilt lockstep::image)
