#include "reckon/yaml.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "reckon/json.h"
#include "reckon/text.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"

namespace reckon::fuzz {
namespace {

// By Go's rules for literals and the C library's arithmetic. Absent if it is no number; nothing if it is out of range.
std::optional<Value> expected_number(std::string text) {
  static const Pattern whole("([-+]?)(0[xX]([0-9a-fA-F]+)|0[bB]([01]+)|0[oO]?([0-7]+)|([0-9]+))");
  static const Pattern real(R"([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)");
  if (text.starts_with('_')) return Value();
  std::erase(text, '_');
  const std::vector<std::string> parts = whole.groups(text);
  for (const auto& [group, base] : {std::pair{3U, 16}, {4U, 2}, {5U, 8}, {6U, 10}}) {
    if (parts.empty() || parts[group].empty() || (base == 10 && parts[group].starts_with('0'))) continue;
    errno = 0;
    const int64_t number = std::strtoll((parts[1] + parts[group]).c_str(), nullptr, base);
    if (errno == 0) return number;
    errno = 0;
    const uint64_t large = std::strtoull(parts[group].c_str(), nullptr, base);
    if (errno == 0 && parts[1].empty()) return static_cast<double>(large);
  }
  if (!real.matches(text)) return Value();
  errno = 0;
  const double number = std::strtod(text.c_str(), nullptr);
  return errno == 0 ? std::optional<Value>(number) : std::nullopt;
}

void check_typing(std::string_view text) {
  static const Pattern null("(~|null|Null|NULL)?");
  static const Pattern yes("([yY]|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON)");
  static const Pattern no("([nN]|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF)");
  const Value typed = resolve_yaml_scalar(text);
  if (null.matches(text)) {
    RECKON_CHECK(typed.is_null());
  } else if (yes.matches(text) || no.matches(text)) {
    RECKON_CHECK(typed == yes.matches(text));
  } else if (const std::optional<Value> number = expected_number(std::string(text))) {
    RECKON_CHECK(typed == (*number ? *number : Value(text)));
  }
}

// `!!binary` can make a string that no text can hold.
bool is_all_text(const Value& value) {
  return is_utf8(value.str()) && std::ranges::all_of(value.shape().children(), is_all_text) &&
         std::ranges::all_of(value.children(), is_all_text);
}

void check_round_trips(const Value& value) {
  if (!is_all_text(value)) return;
  RECKON_CHECK(parse_yaml(to_yaml(value)).value_or(Value()) == value);
  const std::string json = to_json(value);
  RECKON_CHECK(parse_json(json).value_or(Value()) == value);
  // YAML limits the length of a key, and forbids some characters that JSON allows.
  if (json.size() < 1000 && json.find('\xEF') == std::string::npos)
    RECKON_CHECK(parse_yaml_documents(json).value() == std::vector{value});
}

}  // namespace

// The input is read as a stream, as a string, and up to its first line break as a plain scalar.
void yaml(std::string_view input) {
  check_typing(input.substr(0, input.find('\n')));
  check_round_trips(Value::object({{input, Value::array({input})}, {"member", input}}));
  const Result<std::vector<Value>> documents = parse_yaml_documents(input);
  if (!documents) {
    const std::string& message = documents.error().message;
    RECKON_CHECK(message.starts_with("invalid YAML at line ") && printable(message) == message);
    return;
  }
  for (const Value& document : *documents) check_round_trips(document);
}

}  // namespace reckon::fuzz
