#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace reckon::postgres {

// Nothing unless all of the text is a number that fits.
template <typename T>
std::optional<T> parse_whole(std::string_view text, int base = 10) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace reckon::postgres
