cmake_minimum_required(VERSION 3.25)
project(reckon VERSION 0.2.0 LANGUAGES CXX)

option(RECKON_TESTS "Build the tests and benchmarks" ON)
include(cmake/toolchain.cmake)
include(cmake/sanitizers.cmake)
include(cmake/dependencies.cmake)

# Each folder is one library, and depends only on those before it.
add_subdirectory(core)
add_subdirectory(schemas)
add_subdirectory(store)
add_subdirectory(replay)
add_subdirectory(adapters)
add_subdirectory(controllers)
add_subdirectory(cmd/reckon)
include(cmake/install.cmake)

if(RECKON_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
