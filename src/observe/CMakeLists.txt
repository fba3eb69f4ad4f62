mayfly_library(observe mayfly_policy CURL::libcurl spdlog::spdlog Threads::Threads)
