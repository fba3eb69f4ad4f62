# The benchmark's load generator uses this part too.
add_library(mayfly_transport STATIC src/channel.cpp)
target_include_directories(mayfly_transport PUBLIC src ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(mayfly_transport PUBLIC OpenSSL::SSL)
