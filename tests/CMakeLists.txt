find_package(GTest REQUIRED)

# Tests are never optimised: compiling them would take longer than running them.
add_compile_options(${RECKON_WARNINGS} -Wno-missing-field-initializers -O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(reckon_test_support STATIC ${support_sources})
target_link_libraries(reckon_test_support PUBLIC reckon_store GTest::gmock)

# One binary for each folder: FOLDER_tests.
function(reckon_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} reckon_test_support GTest::gmock_main)
  target_precompile_headers(${folder}_tests PRIVATE <gmock/gmock.h>)
  add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

reckon_tests(core reckon_core)
reckon_tests(store reckon_store)
reckon_tests(adapters reckon_controllers)
reckon_tests(replay reckon_replay)
reckon_tests(controllers reckon_controllers)
# The end-to-end tests build these against the installed package. Here they are only for the linter to see.
file(GLOB example_sources ${PROJECT_SOURCE_DIR}/examples/*/*.cc fixtures/library-*/*.cc)
add_library(reckon_examples OBJECT EXCLUDE_FROM_ALL ${example_sources})
target_link_libraries(reckon_examples PRIVATE reckon_sdk)

add_executable(drainer e2e/drainer.cc)
target_link_libraries(drainer PRIVATE reckon_sdk)

add_subdirectory(simulator)
add_subdirectory(fuzz)
