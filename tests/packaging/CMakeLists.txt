lockstep_test(host SOURCES host_test.cpp LINK lockstep::prebuilt lockstep::video)
lockstep_tests_run(LOCKSTEP_FFMPEG_PROGRAM host)

if(LOCKSTEP_SANITIZE)  # the others run compilers
  return()
endif()

# Only linted here: the scripts build them.
add_library(seeded_runs OBJECT EXCLUDE_FROM_ALL seeded_runs.cpp)
target_link_libraries(seeded_runs PRIVATE test_main lockstep::prebuilt)
if(TARGET lockstep::video)
  add_library(consumers OBJECT EXCLUDE_FROM_ALL consumer/train_videos.cpp core_only/main.cpp core_only/train.cpp)
  target_link_libraries(consumers PRIVATE lockstep_settings lockstep::prebuilt lockstep::video)
  target_compile_definitions(consumers PRIVATE TRAIN=train_plain)
endif()

# Each script gets a folder to work in, and finds its tools and flags in the environment.
set(flags -std=c++20 -I${PROJECT_SOURCE_DIR}/include -Wall -Wextra -Wpedantic -Wconversion -Werror
  -Wno-missing-field-initializers)
set(parts "")
foreach(part lockstep image video mpi cuda)
  if(TARGET lockstep::${part})
    list(APPEND parts ${part})
    list(APPEND folders "$<TARGET_PROPERTY:lockstep_${part},INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>")
  endif()
endforeach()
list(APPEND folders ${LOCKSTEP_FFMPEG_INCLUDE_DIRS})
if(TARGET lockstep::mpi)
  list(APPEND folders ${MPI_CXX_INCLUDE_DIRS})
endif()
list(JOIN flags " " flags)
list(JOIN parts " " parts)
set(folders "$<FILTER:$<REMOVE_DUPLICATES:${folders}>,EXCLUDE,^(/usr/include)?$>")
set(environment CXX=${CMAKE_CXX_COMPILER} "PARTS=${parts}" "FLAGS=${flags} -isystem$<JOIN:${folders}, -isystem>"
  ROOT=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} OTHER_CXX=$<IF:$<BOOL:${LOCKSTEP_CLANG}>,${LOCKSTEP_CLANG},${CMAKE_CXX_COMPILER}>)

function(script_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${CMAKE_CURRENT_BINARY_DIR}/${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" COST 100) # the longest start first
endfunction()

script_test(headers_alone check-headers)
script_test(includes_one_way check-includes)
script_test(manual check-manual)
script_test(compilers_agree check-compilers)
lockstep_tests_run(LOCKSTEP_CLANG compilers_agree)
# It makes its machines out of /usr, so the libraries must be the system's.
if(TARGET lockstep::video AND LOCKSTEP_FMT_DIR STREQUAL /usr/include AND LOCKSTEP_FFMPEG_libavcodec_PREFIX STREQUAL /usr)
  script_test(absent_dependencies check-absent -DLOCKSTEP_NATIVE=${LOCKSTEP_NATIVE})
endif()
if(LOCKSTEP_INSTALL)
  script_test(consume_core consume core)
  if(TARGET lockstep::video)
    script_test(consume_archive consume archive)
    script_test(consume_git consume git)
    script_test(consume_plain consume plain)
    lockstep_tests_run(LOCKSTEP_FFMPEG_PROGRAM consume_archive consume_git consume_plain)
    lockstep_tests_run(LOCKSTEP_GIT consume_git)
  endif()
endif()
