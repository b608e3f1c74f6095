# Compiles one mistake, and requires one error of at most 20 lines that holds each of EXPECTED, ignoring spaces.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
message("${output}")

string(REGEX MATCHALL "error: " errors "${output}")
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH errors errors)
list(LENGTH lines lines)
if(status EQUAL 0 OR NOT errors EQUAL 1 OR lines GREATER 20)
  message(FATAL_ERROR "expected one error in at most 20 lines, not ${errors} in ${lines}")
endif()

string(REGEX REPLACE " |lockstep::" "" output "${output}")
foreach(text IN LISTS EXPECTED)
  string(FIND "${output}" "${text}" found)
  if(found EQUAL -1)
    message(FATAL_ERROR "the error does not say ${text}")
  endif()
endforeach()
