# -DRECKON_PROFILE=generate, and after a training run `use`, in the same build folder. `./dev package` does all three.

set(RECKON_PROFILE "" CACHE STRING "generate, use or nothing")
if(NOT RECKON_PROFILE)
  return()
elseif(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  message(FATAL_ERROR "RECKON_PROFILE needs GCC, not ${CMAKE_CXX_COMPILER_ID}")
elseif(RECKON_PROFILE STREQUAL generate)
  set(flags -fprofile-generate)
elseif(RECKON_PROFILE STREQUAL use)
  # Training opens no socket, so code that it never ran must not be taken for cold. Threads race on the counters.
  set(flags -fprofile-use -fprofile-partial-training -fprofile-correction -Wno-missing-profile -flto=auto)
  list(REMOVE_ITEM RECKON_WARNINGS -Werror)  # What GCC warns about then depends on the profile.
else()
  message(FATAL_ERROR "RECKON_PROFILE must be generate or use, not '${RECKON_PROFILE}'")
endif()
add_compile_options(${flags})
add_link_options(${flags})
