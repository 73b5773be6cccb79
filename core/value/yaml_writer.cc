#include <algorithm>

#include "reckon/json.h"
#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon {
namespace {

constexpr size_t kLongestSimpleKey = 1000;

// Errs towards quoting. Other readers take some text that starts with a digit or a dot for a time or for infinity.
bool can_be_plain(std::string_view text) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_tame = [](char c) { return c >= 0x20 && c < 0x7F; };
  if (text.empty() || !std::ranges::all_of(text, is_tame) || text.ends_with(' ') || text.ends_with(':')) return false;
  if (text.find(": ") != std::string_view::npos || text.find(" #") != std::string_view::npos) return false;
  const bool starts_with_digit = text[0] >= '0' && text[0] <= '9';
  const bool time_like = text.find(':') != std::string_view::npos || (text.size() > 4 && text[4] == '-');
  return (is_letter(text[0]) || text[0] == '/' || (starts_with_digit && !time_like)) &&
         resolve_yaml_scalar(text).is_string();
}

bool can_be_block(std::string_view text) {
  if (text.find('\n') == std::string_view::npos || text.find_first_of(" \n") == 0 || text.ends_with("\n\n"))
    return false;
  return std::ranges::all_of(split(text, '\n'), [](std::string_view line) {
    return !line.ends_with(' ') && printable(line) == line && line.find("\xEF\xBF") == std::string_view::npos &&
           line.find("\uFEFF") == std::string_view::npos;
  });
}

std::string scalar(const Value& value) {
  if (value.is_string() && can_be_plain(value.str())) return std::string(value.str());
  std::string text = to_json(value);
  // YAML forbids these two raw.
  for (const auto& [raw, escape] : {std::pair{"\xEF\xBF\xBE", "\\uFFFE"}, std::pair{"\xEF\xBF\xBF", "\\uFFFF"}}) {
    for (size_t at = text.find(raw); at != std::string::npos; at = text.find(raw, at)) text.replace(at, 3, escape);
  }
  return text;
}

void append_block(std::string_view text, size_t indent, std::string& out) {
  out += text.ends_with('\n') ? "|\n" : "|-\n";
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string_view line : split(text, '\n')) out.append(line.empty() ? 0 : indent, ' ').append(line) += '\n';
}

// The cursor stands at column `indent`, or after a key if the value is a scalar.
void append(const Value& value, size_t indent, std::string& out) {
  if (value.children().empty()) {
    if (indent > 0 && can_be_block(value.str())) {
      append_block(value.str(), indent, out);
    } else {
      out.append(scalar(value)) += '\n';
    }
    return;
  }
  for (size_t i = 0; i < value.size(); ++i) {
    const Value& child = value.children()[i];
    if (i > 0) out.append(indent, ' ');
    if (value.is_array()) {
      out += "- ";
      append(child, indent + 2, out);
      continue;
    }
    const std::string key = scalar(value.shape().item(i));
    out += key.size() > kLongestSimpleKey ? "? " + key + "\n" + std::string(indent, ' ') : key;
    const size_t inner = child.is_array() ? indent : indent + 2;
    out += child.children().empty() ? ": " : ":\n" + std::string(inner, ' ');
    append(child, inner, out);
  }
}

}  // namespace

std::string to_yaml(const Value& value) {
  std::string out;
  append(value, 0, out);
  return out;
}

}  // namespace reckon
