# Only the test set-up installs Google Benchmark, and a sanitizer brings its own allocator.
find_package(benchmark QUIET)
if(benchmark_FOUND AND NOT MAYFLY_SANITIZE)
  add_executable(bench-engine costs.cpp stalls.cpp rig.cpp)
  target_link_libraries(bench-engine PRIVATE mimalloc mayfly_engine benchmark::benchmark_main)
endif()
