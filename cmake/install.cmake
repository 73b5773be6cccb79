# Two components, each a Debian package: `runtime` is the program, and `development` the library.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/reckon.1.gz ${generated}/reckon.bash
  COMMAND ${CMAKE_COMMAND} -DRECKON=$<TARGET_FILE:reckon> -DOUT=${generated} -P ${CMAKE_CURRENT_LIST_DIR}/write_manual.cmake
  DEPENDS reckon ${CMAKE_CURRENT_LIST_DIR}/write_manual.cmake)
add_custom_target(manual ALL DEPENDS ${generated}/reckon.1.gz)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
install(TARGETS reckon)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-reckon ${PROJECT_BINARY_DIR}/kubectl_complete-reckon TYPE BIN)
install(FILES ${generated}/reckon.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/reckon.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME reckon)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY deploy/chart deploy/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/reckon)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/reckon)

add_library(reckon_sdk INTERFACE)
set_target_properties(reckon_sdk PROPERTIES EXPORT_NAME reckon)
target_link_libraries(reckon_sdk INTERFACE reckon_adapters)
target_compile_features(reckon_sdk INTERFACE cxx_std_20)
target_compile_options(reckon_sdk INTERFACE -ffp-contract=off)
target_include_directories(reckon_sdk INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

install(TARGETS reckon_sdk reckon_adapters reckon_replay reckon_store reckon_schemas reckon_core EXPORT reckonTargets)
install(EXPORT reckonTargets NAMESPACE reckon:: DESTINATION ${package_folder})
write_basic_package_version_file(${generated}/reckonConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/reckonConfig.cmake cmake/dependencies.cmake ${generated}/reckonConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY include/reckon TYPE INCLUDE)
install(DIRECTORY examples/greeter examples/records DESTINATION ${CMAKE_INSTALL_DATADIR}/reckon/examples PATTERN build EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The reckon maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kubernetes operator that can show why it made every write")
set(CPACK_COMPONENT_RUNTIME_DESCRIPTION "The operator, and the commands that replay and explain its log.")
set(CPACK_COMPONENT_DEVELOPMENT_DESCRIPTION "Headers and libraries for writing controllers.")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME reckon)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "ca-certificates, ${RECKON_GRPC_PACKAGE}")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libreckon-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
file(STRINGS scripts/packages.txt library_lines REGEX "^build: lib")
string(REGEX MATCHALL "[a-z0-9-]+-dev|capnproto" libraries "${library_lines}")
list(FILTER libraries EXCLUDE REGEX "gtest|gmock|benchmark|perftools|jemalloc|pugixml|grpc|re2")
list(APPEND libraries pkg-config)
list(JOIN libraries ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)
if(RECKON_PROFILE)
  set(CPACK_COMPONENTS_ALL runtime)  # The libraries then hold GCC's intermediate code, which no other compiler reads.
endif()
include(CPack)
