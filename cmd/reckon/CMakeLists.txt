add_executable(reckon main.cc)
target_link_libraries(reckon PRIVATE reckon_controllers)
