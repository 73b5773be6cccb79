// A data directory holds `reckon.json`, with the format version and the log's own key, sealed under the user's; and
// `log/`, the RocksDB database. Opening one that is locked, foreign, newer or under another key changes nothing.
#pragma once

#include <string>

#include "core/base/result.h"
#include "store/segment.h"

namespace reckon {

constexpr int kFormatVersion = 1;

// $XDG_CONFIG_HOME/reckon/key.
Result<std::string> default_key_file();

// The user's key, which is any text of 16 bytes or more. An empty path means the default file.
Result<Seal> read_key_file(const std::string& key_file);

bool is_data_directory(const std::string& path);

// For writing, it makes the directory and the key file if the directory is new or empty, and holds a lock for as long
// as the blocks live. Errors: kLocked, kWrongKey (a missing one too), kNewerFormat, kCorrupt, kNotFound.
Result<LogStorage> open_data_directory(const std::string& path, const std::string& key_file, Access access);

}  // namespace reckon
