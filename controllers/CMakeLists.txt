find_package(pugixml REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

# gRPC is loaded by its soname when a plugin is first called.
find_library(RECKON_LIBGRPC grpc REQUIRED)
file(REAL_PATH ${RECKON_LIBGRPC} grpc_file)
string(REGEX MATCH "libgrpc\\.so\\.([0-9]+)" grpc_soname ${grpc_file})
set(RECKON_GRPC_PACKAGE libgrpc${CMAKE_MATCH_1} PARENT_SCOPE)

reckon_library(controllers)
target_compile_definitions(reckon_controllers PRIVATE RECKON_GRPC_LIBRARY="${grpc_soname}")
target_link_libraries(reckon_controllers
  PUBLIC reckon_adapters
  PRIVATE CURL::libcurl OpenSSL::Crypto OpenSSL::SSL PkgConfig::re2 pugixml::pugixml)
