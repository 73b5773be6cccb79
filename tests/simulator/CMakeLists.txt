file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(reckon_simulator ${sources} ../replay/history_check.cc ../support/postgres_violations.cc)
target_link_libraries(reckon_simulator PRIVATE reckon_controllers)
set_source_files_properties(main.cc PROPERTIES COMPILE_DEFINITIONS RECKON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Unlike other tests, it runs for much longer than it compiles.
target_compile_options(reckon_simulator PRIVATE $<$<CONFIG:Release>:-O1>)

add_test(NAME simulator COMMAND reckon_simulator --seed 1 --count 100 --twice)
add_test(NAME simulator_regressions COMMAND reckon_simulator --seeds-in ${CMAKE_CURRENT_SOURCE_DIR}/regressions.txt)
add_test(NAME simulator_conformance COMMAND reckon_simulator --conformance ${CMAKE_CURRENT_SOURCE_DIR}/conformance.yaml)
