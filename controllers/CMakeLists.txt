find_package(pugixml REQUIRED)

reckon_library(controllers)
target_link_libraries(reckon_controllers
  PUBLIC reckon_adapters
  PRIVATE CURL::libcurl OpenSSL::Crypto OpenSSL::SSL pugixml::pugixml)
