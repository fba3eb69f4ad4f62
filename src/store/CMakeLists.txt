mayfly_library(store mayfly_engine Threads::Threads)
target_link_libraries(mayfly_store PRIVATE fmt::fmt spdlog::spdlog PkgConfig::xxhash)
