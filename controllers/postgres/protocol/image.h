#pragma once

#include <cstdint>
#include <string_view>

namespace reckon::postgres {

// The number that the image's tag starts with, or 0.
int64_t major_version(std::string_view image);

}  // namespace reckon::postgres
