# A copy of this folder builds by itself against the installed SDK.
cmake_minimum_required(VERSION 3.25)
project(MayflyExamples LANGUAGES CXX)

if(NOT TARGET Mayfly::client)
  find_package(Mayfly REQUIRED)
endif()
find_package(Threads REQUIRED)

foreach(name auction cache inventory leaderboard matchmaking)
  add_executable(example-${name} ${name}.cpp)
  target_link_libraries(example-${name} PRIVATE Mayfly::client Threads::Threads)
endforeach()
