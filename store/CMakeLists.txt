find_package(RocksDB REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)  # RocksDB's package owns the prefix "zstd".

reckon_library(store)
target_link_libraries(reckon_store
  PUBLIC reckon_core
  PRIVATE reckon_schemas RocksDB::rocksdb-shared Threads::Threads PkgConfig::sodium PkgConfig::xxhash PkgConfig::libzstd)
