mayfly_library(api mayfly_policy mayfly_net mayfly_resp)
target_link_libraries(mayfly_api PRIVATE Boost::url ZLIB::ZLIB)
