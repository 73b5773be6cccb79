reckon_library(adapters)
target_link_libraries(reckon_adapters
  PUBLIC reckon_replay
  PRIVATE absl::strings absl::symbolize CURL::libcurl OpenSSL::Crypto OpenSSL::SSL PkgConfig::nghttp2 PkgConfig::server PkgConfig::xcrypt)
set_property(SOURCE system/version.cc PROPERTY COMPILE_DEFINITIONS RECKON_VERSION="${PROJECT_VERSION}")

# What `reckon init` writes is compiled in.
foreach(name .gitignore CMakeLists.txt Makefile README.md controller.h crd.yaml main.cc sample.yaml test.cc values.yaml)
  file(READ ${PROJECT_SOURCE_DIR}/examples/template/${name} text)
  string(APPEND template_rows "    {\"${name}\", R\"file(${text})file\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/template/${name})
endforeach()
configure_file(cli/commands/project_template.h.in generated/adapters/cli/commands/project_template.h @ONLY)
set_property(SOURCE cli/commands/init.cc PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
