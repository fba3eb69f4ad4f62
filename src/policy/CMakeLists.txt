mayfly_library(policy mayfly_router OpenSSL::Crypto spdlog::spdlog)
