#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "reckon/json.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr int kCompact = -1;

bool is_plain(char c) { return c >= 0x20 && c < 0x7F && c != '"' && c != '\\'; }

void append_character(std::string_view character, std::string& out) {
  constexpr std::string_view kShort = "\"\\\n\r\t";
  constexpr std::string_view kShortNames = "\"\\nrt";
  if (const size_t index = kShort.find(character[0]); index != std::string_view::npos) {
    out += {'\\', kShortNames[index]};
  } else {
    out += printable(character);  // Its escapes for whole characters are JSON's.
  }
}

void append_string(std::string_view text, std::string& out) {
  out += '"';
  while (true) {
    const auto plain = static_cast<size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const size_t length = utf8_length(text);
    append_character(length == 0 ? "\uFFFD" : text.substr(0, length), out);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  out += '"';
}

// The shortest text that reads back the same, with an exponent where Go uses one.
void append_double(double number, std::string& out) {
  const bool fixed = std::abs(number) >= 1e-6 && std::abs(number) < 1e21;
  std::array<char, 64> buffer{};
  const char* end = std::to_chars(buffer.begin(), buffer.end(), number,
                                  fixed ? std::chars_format::fixed : std::chars_format::scientific)
                        .ptr;
  std::string text(buffer.cbegin(), end);
  if (const size_t exponent = text.find("e-0"); exponent != std::string::npos) text.erase(exponent + 2, 1);
  out += text;
}

void new_line(int depth, std::string& out) {
  if (depth != kCompact) out.append("\n").append(4 * static_cast<size_t>(depth), ' ');
}

void append(const Value& value, int depth, std::string& out);

void append_container(const Value& value, int depth, std::string& out) {
  const int inner = depth == kCompact ? kCompact : depth + 1;
  const std::span<const Value> keys = value.shape().children();
  const std::span<const Value> children = value.children();
  out += value.is_array() ? '[' : '{';
  for (size_t i = 0; i < children.size(); ++i) {
    if (i > 0) out += ',';
    new_line(inner, out);
    if (!keys.empty()) {
      append_string(keys[i].str(), out);
      out += depth == kCompact ? ":" : ": ";
    }
    append(children[i], inner, out);
  }
  if (!children.empty()) new_line(depth, out);
  out += value.is_array() ? ']' : '}';
}

void append(const Value& value, int depth, std::string& out) {
  switch (value.type()) {
    case Value::Type::kAbsent:
    case Value::Type::kNull:
      out += "null";
      break;
    case Value::Type::kBool:
      out += value.is_true() ? "true" : "false";
      break;
    case Value::Type::kInt:
      out += std::to_string(value.integer());
      break;
    case Value::Type::kDouble:
      append_double(value.number(), out);
      break;
    case Value::Type::kString:
      append_string(value.str(), out);
      break;
    case Value::Type::kArray:
    case Value::Type::kObject:
      append_container(value, depth, out);
      break;
  }
}

}  // namespace

void append_json(const Value& value, std::string& out) { append(value, kCompact, out); }

std::string to_json(const Value& value) {
  std::string out;
  out.reserve(value.children().empty() ? 0 : 256);
  append(value, kCompact, out);
  return out;
}

std::string to_pretty_json(const Value& value) {
  std::string out;
  append(value, 0, out);
  return out += '\n';
}

}  // namespace reckon
