#pragma once

#include <string_view>
#include <utility>

namespace reckon {

// Versions of one resource compare as integers of any length. Anything else cannot be called older.
inline bool is_older_version(std::string_view a, std::string_view b) {
  const auto is_number = [](std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
  };
  return std::pair(a.size(), a) < std::pair(b.size(), b) && is_number(a) && is_number(b);
}

}  // namespace reckon
