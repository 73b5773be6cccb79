#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reckon {

// ASCII only, so that no result depends on the locale.
std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

// Keeps empty pieces; an empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);

// The standard alphabet, padded. Decoding skips line breaks, as Go's does.
std::string base64_encode(std::string_view bytes);
std::optional<std::string> base64_decode(std::string_view text);

// Writes each byte other than letters, digits and those in `keep` as %XX.
std::string percent_encode(std::string_view bytes, std::string_view keep = "-._~");

// The length of the well-formed UTF-8 character that `text` starts with, or 0.
size_t utf8_length(std::string_view text);

// At most `limit` bytes, cut between characters.
std::string_view clip(std::string_view text, size_t limit);

// Makes others' text safe for a terminal: control and direction characters and stray bytes become escapes.
std::string printable(std::string_view text);

}  // namespace reckon
