add_executable(reckon main.cc)
target_link_libraries(reckon PRIVATE reckon_controllers)

# For /debug/pprof. A sanitizer brings its own allocator and signal handling.
if(NOT RECKON_SANITIZE)
  pkg_check_modules(profilers REQUIRED IMPORTED_TARGET jemalloc libprofiler)
  target_sources(reckon PRIVATE allocator.cc)
  target_link_libraries(reckon PRIVATE PkgConfig::profilers)
  target_link_options(reckon PRIVATE LINKER:--no-as-needed)  # The library's references to them are weak.
endif()
