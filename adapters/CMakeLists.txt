reckon_library(adapters)
target_link_libraries(reckon_adapters
  PUBLIC reckon_replay
  PRIVATE absl::strings absl::symbolize CURL::libcurl OpenSSL::Crypto OpenSSL::SSL reckon_controllers PkgConfig::nghttp2 PkgConfig::server PkgConfig::xcrypt)
set_property(SOURCE system/version.cc PROPERTY COMPILE_DEFINITIONS RECKON_VERSION="${PROJECT_VERSION}")
