add_custom_target(fuzzers)

# <name>_fuzz.cpp as a libFuzzer program, seeded from seeds/<name>/. Further arguments are what it
# links. Other presets only compile it, so that it is linted and cannot rot.
function(mayfly_fuzzer name)
  if(MAYFLY_SANITIZE MATCHES fuzzer)
    add_executable(${name}_fuzz ${name}_fuzz.cpp)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name}_fuzz)
  else()
    add_library(${name}_fuzz OBJECT ${name}_fuzz.cpp)
  endif()
  target_include_directories(${name}_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_fuzz PRIVATE ${ARGN})
endfunction()

mayfly_fuzzer(batch mayfly_api mayfly_store)
mayfly_fuzzer(commands mayfly_policy mayfly_resp mayfly_store)
mayfly_fuzzer(http mayfly_api mayfly_store)
mayfly_fuzzer(log store_test_support)
mayfly_fuzzer(resp_reply mayfly_resp)
mayfly_fuzzer(resp_request mayfly_resp)
