// The user's key. It seals only each log's own random key, so replacing it rewrites no record.
#pragma once

#include <string>

#include "reckon/result.h"
#include "reckon/value.h"
#include "store/seal.h"

namespace reckon {

constexpr int kFormatVersion = 2;

// The given path or, if that is empty, $XDG_CONFIG_HOME/reckon/key.
Result<std::string> key_file_path(const std::string& key_file);

// A key is any text of 16 bytes or more.
std::string random_key();

// Makes a random one if the file is missing.
Result<void> ensure_key_file(const std::string& key_file);

// A label is {format, sealedKey}: the start of a data directory or a sealed bundle.
Result<Value> make_label(const std::string& log_key, const std::string& key_file);

// Errors name `what`, and are kNewerFormat, kCorrupt, or kWrongKey, which covers a missing key too.
Result<void> check_format(const Value& label, const std::string& what);
Result<std::string> log_key_in(const Value& label, const std::string& key_file, const std::string& what);

}  // namespace reckon
