reckon_library(store)
target_link_libraries(reckon_store
  PUBLIC reckon_core
  PRIVATE reckon_schemas RocksDB::rocksdb-shared Threads::Threads PkgConfig::sodium PkgConfig::xxhash PkgConfig::libzstd)
