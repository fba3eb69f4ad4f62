# Adds every folder under `parent` that has a CMakeLists.txt.
function(mayfly_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# The current folder as the library mayfly_<name>. Further arguments are what it links.
function(mayfly_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(mayfly_${name} STATIC ${sources})
  target_include_directories(mayfly_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(mayfly_${name} PUBLIC ${ARGN})
endfunction()

# The current folder as the test program <name>_test. Further arguments are what it links.
function(mayfly_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE GTest::gtest_main ${ARGN})
  # Tests take longer to optimise than to run.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()
