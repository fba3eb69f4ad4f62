file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mayfly ${sources})

# A sanitizer brings its own allocator. mimalloc comes first, so that its malloc is the one used.
if(NOT MAYFLY_SANITIZE)
  target_link_libraries(mayfly PRIVATE mimalloc)
  set_source_files_properties(allocator.cpp PROPERTIES COMPILE_DEFINITIONS MAYFLY_MIMALLOC)
endif()
target_link_libraries(mayfly PRIVATE mayfly_server CLI11::CLI11 CURL::libcurl)
