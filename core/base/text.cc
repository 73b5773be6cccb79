#include "reckon/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

namespace reckon {
namespace {

bool continues_character(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

uint32_t code_point(std::string_view character) {
  uint32_t point = static_cast<uint8_t>(character[0]);
  if (character.size() > 1) point &= 0xFFU >> (character.size() + 1);
  for (const char byte : character.substr(1)) point = (point << 6) | (static_cast<uint8_t>(byte) & 0x3F);
  return point;
}

bool steers_terminal(uint32_t point) {
  return point < 0x20 || (point >= 0x7F && point <= 0x9F) || (point >= 0x2028 && point <= 0x202E) ||
         (point >= 0x2066 && point <= 0x2069);
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string to_lower(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string base64_encode(std::string_view bytes) { return absl::Base64Escape({bytes.data(), bytes.size()}); }

std::optional<std::string> base64_decode(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) return std::nullopt;
  return bytes;
}

std::string percent_encode(std::string_view bytes, std::string_view keep) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string text;
  const auto stays = [&](char byte) {
    return absl::ascii_isalnum(byte) || std::ranges::find(keep, byte) != keep.end();
  };
  while (!bytes.empty()) {
    const auto plain = static_cast<size_t>(std::ranges::find_if_not(bytes, stays) - bytes.begin());
    text += bytes.substr(0, plain);
    if (plain == bytes.size()) break;
    const auto code = static_cast<uint8_t>(bytes[plain]);
    text += {'%', kHex[code >> 4], kHex[code & 15]};
    bytes.remove_prefix(plain + 1);
  }
  return text;
}

size_t utf8_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (text.size() < length || !std::ranges::all_of(text.substr(1, length - 1), continues_character)) return 0;
  constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const uint32_t point = code_point(text.substr(0, length));
  return point < kSmallest[length] || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF) ? 0 : length;
}

std::string_view clip(std::string_view text, size_t limit) {
  if (text.size() <= limit) return text;
  while (limit > 0 && continues_character(text[limit])) --limit;
  return text.substr(0, limit);
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t length = utf8_length(text);
    if (length == 0) {
      safe += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (text[0] == '\n') {
      safe += "\\n";
    } else if (const uint32_t point = code_point(text.substr(0, length)); steers_terminal(point)) {
      safe += fmt::format("\\u{:04x}", point);
    } else {
      safe += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

}  // namespace reckon
