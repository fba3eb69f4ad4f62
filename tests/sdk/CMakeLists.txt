# Needs a server, so cpp.test.mjs runs it and CTest does not.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(sdk_test ${sources})
target_link_libraries(sdk_test PRIVATE GTest::gtest_main Mayfly::client Threads::Threads)
