# Compiler settings that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug" FORCE)
endif()
set(CMAKE_CXX_FLAGS_DEBUG "-O0")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  # Without these settings, ccache keeps nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# Fused multiply-add would let a result depend on the build, and replay must not.
add_compile_options(-ffp-contract=off -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

set(RECKON_WARNINGS -Wall -Wextra -Werror)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 warns falsely about std::string and std::optional when it optimises.
  list(APPEND RECKON_WARNINGS -Wno-restrict -Wno-maybe-uninitialized)
endif()

# Parsing these is a quarter of most files' compile time.
set(RECKON_COMMON_HEADERS <algorithm> <functional> <map> <memory> <optional> <set> <span> <string> <unordered_map>
  <variant> <vector> <fmt/core.h> <tl/expected.hpp>)

# Every .cc file below the calling folder, as the library reckon_NAME.
function(reckon_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(reckon_${name} STATIC ${sources})
  target_include_directories(reckon_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_options(reckon_${name} PRIVATE ${RECKON_WARNINGS})
  target_precompile_headers(reckon_${name} PRIVATE ${RECKON_COMMON_HEADERS})
endfunction()
