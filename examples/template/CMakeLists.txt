cmake_minimum_required(VERSION 3.25)
project(my-kind CXX)
find_package(reckon REQUIRED)

add_executable(operator main.cc)
target_link_libraries(operator PRIVATE reckon::reckon)
set_target_properties(operator PROPERTIES OUTPUT_NAME "my-kind" RUNTIME_OUTPUT_DIRECTORY bin)

add_executable(controller_test test.cc)
target_link_libraries(controller_test PRIVATE reckon::reckon)
