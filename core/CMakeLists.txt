find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(tl-expected REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)

reckon_library(core)
target_link_libraries(reckon_core
  PUBLIC fmt::fmt tl::expected
  PRIVATE absl::strings absl::time simdjson::simdjson PkgConfig::xxhash PkgConfig::yaml)
