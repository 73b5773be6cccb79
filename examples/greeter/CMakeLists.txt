cmake_minimum_required(VERSION 3.25)
project(greeter CXX)
find_package(reckon REQUIRED)

add_executable(greeter main.cc)
target_link_libraries(greeter PRIVATE reckon::reckon)

add_executable(greeter_test test.cc)
target_link_libraries(greeter_test PRIVATE reckon::reckon)
