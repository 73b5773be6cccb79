#pragma once

#include <string>
#include <string_view>

#include "reckon/view.h"

namespace reckon::postgres {

// YYYYMMDDhhmmss.
std::string compact_time(Time time);

// 0 if the field holds no time.
Time time_at(const Object& object, std::string_view pointer);

}  // namespace reckon::postgres
