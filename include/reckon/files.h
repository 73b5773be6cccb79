#pragma once

#include <cstddef>
#include <string>

#include "reckon/result.h"

namespace reckon {

// For tests and for calls to outside systems, never for reducers. A longer file than `limit` is an error.
Result<std::string> read_file(const std::string& path, size_t limit = size_t{64} << 20);

}  // namespace reckon
