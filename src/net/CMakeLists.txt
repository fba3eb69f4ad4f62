mayfly_library(net mayfly_base PkgConfig::uv OpenSSL::SSL spdlog::spdlog Threads::Threads)
