#include "reckon/config.h"

#include <algorithm>
#include <charconv>

#include "reckon/check.h"
#include "reckon/text.h"

namespace reckon {
namespace {

bool is_one_of(std::string_view text, std::string_view choices) {
  const std::vector<std::string_view> words = split(choices, '|');
  return std::ranges::find(words, text) != words.end();
}

Result<Value> parse_integer(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < 0) return fail("expected a whole number, 0 or more");
  return Value(number);
}

Value parse_list(std::string_view text) {
  Value items = Value::array();
  for (const std::string_view item : split(text, ',')) {
    if (!trim(item).empty()) items = items.appended(trim(item));
  }
  return items;
}

}  // namespace

std::vector<ConfigKey> config_keys(std::span<const Controller> controllers) {
  std::vector<ConfigKey> keys;
  for (const Controller& controller : controllers) {
    for (const ConfigKey& key : controller.config) {
      if (std::ranges::find(keys, key.name, &ConfigKey::name) == keys.end()) keys.push_back(key);
    }
  }
  return keys;
}

Value default_config(std::span<const Controller> controllers) {
  Value config = Value::object();
  for (const ConfigKey& key : config_keys(controllers)) {
    const Result<Value> fallback = parse_config_value(key, key.fallback);
    RECKON_CHECK(fallback.has_value());
    config = config.with_member(key.name, *fallback);
  }
  return config;
}

Result<Value> parse_config_value(const ConfigKey& key, std::string_view text) {
  text = trim(text);
  if (text.empty()) return Value();
  switch (key.type) {
    case ConfigKey::Type::kBool:
      if (is_one_of(text, "1|t|T|TRUE|true|True")) return Value(true);
      if (is_one_of(text, "0|f|F|FALSE|false|False")) return Value(false);
      return fail("expected true or false");
    case ConfigKey::Type::kInteger:
      return parse_integer(text);
    case ConfigKey::Type::kDuration:
      if (const auto duration = parse_duration(text); duration && *duration >= 0)
        return Value(format_duration(*duration));
      return fail("expected a duration such as 30s or 5m");
    case ConfigKey::Type::kList:
      return parse_list(text);
    case ConfigKey::Type::kText:
      break;
  }
  if (!key.choices.empty() && !is_one_of(text, key.choices)) return fail("expected one of " + std::string(key.choices));
  return Value(text);
}

}  // namespace reckon
