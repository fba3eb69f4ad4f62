add_library(store_test_support STATIC support/fake_disk.cpp support/running_store.cpp)
target_include_directories(store_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(store_test_support PUBLIC mayfly_store mayfly_router fmt::fmt spdlog::spdlog
                                                PkgConfig::xxhash)

mayfly_test(store store_test_support)
target_compile_definitions(store_test PRIVATE MAYFLY_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
