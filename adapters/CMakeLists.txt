reckon_library(adapters)
target_link_libraries(reckon_adapters PUBLIC reckon_replay)
find_package(OpenSSL REQUIRED)
pkg_check_modules(server REQUIRED IMPORTED_TARGET libmicrohttpd gnutls)
target_link_libraries(reckon_adapters PRIVATE OpenSSL::Crypto PkgConfig::server)
set_property(SOURCE cli/version.cc PROPERTY COMPILE_DEFINITIONS RECKON_VERSION="${PROJECT_VERSION}")

add_executable(reckon cli/main.cc)
target_link_libraries(reckon PRIVATE reckon_adapters)
