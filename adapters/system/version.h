#pragma once

#include <string_view>

namespace reckon {

std::string_view version();

}  // namespace reckon
