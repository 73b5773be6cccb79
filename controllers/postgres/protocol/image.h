#pragma once

#include <cstdint>
#include <string_view>

#include "reckon/value.h"

namespace reckon::postgres {

// The number that the image's tag starts with, or 0.
int64_t major_version(std::string_view image);

// Of a Cluster's catalog entry or image.
int64_t requested_major(const Value& spec);

}  // namespace reckon::postgres
