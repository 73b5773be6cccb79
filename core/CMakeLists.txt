reckon_library(core)
target_link_libraries(reckon_core
  PUBLIC fmt::fmt tl::expected
  PRIVATE absl::strings absl::time simdjson::simdjson PkgConfig::xxhash PkgConfig::yaml)
