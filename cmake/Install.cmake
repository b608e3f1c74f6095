# `cmake --install` and `cpack`. Nothing that is installed is compiled, so it depends on no machine and can be moved.

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lockstepConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

set(package share/cmake/lockstep)
install(DIRECTORY include/lockstep DESTINATION include)
install(DIRECTORY cmake/prebuilt DESTINATION ${package} PATTERN .clang-tidy EXCLUDE)
install(FILES cmake/lockstepConfig.cmake cmake/Libraries.cmake cmake/Cuda.cmake cmake/Prebuilt.cmake
  ${PROJECT_BINARY_DIR}/lockstepConfigVersion.cmake DESTINATION ${package})
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc/lockstep)
install(DIRECTORY docs DESTINATION share/doc/lockstep)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME lockstep-${PROJECT_VERSION})
  include(CPack)
endif()
