mayfly_library(api mayfly_observe mayfly_net mayfly_resp)
target_link_libraries(mayfly_api PRIVATE mayfly_web Boost::url ZLIB::ZLIB)
