reckon_library(adapters)
target_link_libraries(reckon_adapters
  PUBLIC reckon_replay
  PRIVATE CURL::libcurl OpenSSL::Crypto OpenSSL::SSL pugixml::pugixml PkgConfig::nghttp2 PkgConfig::server PkgConfig::xcrypt)
set_property(SOURCE cli/version.cc PROPERTY COMPILE_DEFINITIONS RECKON_VERSION="${PROJECT_VERSION}")

add_executable(reckon cli/main.cc)
target_link_libraries(reckon PRIVATE reckon_adapters)
