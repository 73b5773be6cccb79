cmake_minimum_required(VERSION 3.25)
# Cap'n Proto's package needs C to find libatomic.
project(reckon VERSION 0.1.0 LANGUAGES C CXX)

option(RECKON_TESTS "Build the tests and benchmarks" ON)
include(cmake/toolchain.cmake)

# Each folder is one library, and depends only on those before it.
add_subdirectory(core)
add_subdirectory(schemas)
add_subdirectory(store)
add_subdirectory(replay)
add_subdirectory(adapters)

if(RECKON_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
