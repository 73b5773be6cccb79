#include "reckon/selector.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "reckon/text.h"

namespace reckon {
namespace {

struct Requirement {
  std::string_view key;
  bool negated = false;
  std::vector<std::string_view> values;  // None asks only whether the key exists.

  bool holds_for(const Value& labels) const {
    const Value& label = labels.member(key);
    return negated != (label && (values.empty() || std::ranges::find(values, label.str()) != values.end()));
  }
};

bool is_alphanumeric(char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_value_character(char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; }

bool is_label_key(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return is_value_character(c) || c == '/'; });
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim(text.substr(prefix.size()));
  return true;
}

std::optional<Requirement> parse_requirement(std::string_view text) {
  Requirement parsed;
  const bool absent = consume(text, "!");
  parsed.key = text.substr(0, text.find_first_of(" \t!="));
  text = trim(text.substr(parsed.key.size()));
  if (!is_label_key(parsed.key) || (absent && !text.empty())) return std::nullopt;
  parsed.negated = absent || text.starts_with("!=") || text.starts_with("notin");
  if (consume(text, "!=") || consume(text, "==") || consume(text, "=")) {
    parsed.values.push_back(text);
  } else if (consume(text, "notin") || consume(text, "in")) {
    if (!consume(text, "(") || !text.ends_with(')')) return std::nullopt;
    for (const std::string_view value : split(text.substr(0, text.size() - 1), ','))
      parsed.values.push_back(trim(value));
    if (parsed.values.empty()) parsed.values.emplace_back();
  } else if (!text.empty()) {
    return std::nullopt;
  }
  if (!std::ranges::all_of(parsed.values, is_label_value)) return std::nullopt;
  return parsed;
}

// Up to the first comma outside parentheses.
std::string_view pop_requirement(std::string_view& selector) {
  size_t end = selector.find_first_of(",(");
  if (end != std::string_view::npos && selector[end] == '(') end = selector.find(',', selector.find(')', end));
  const std::string_view first = selector.substr(0, end);
  selector.remove_prefix(std::min(first.size() + 1, selector.size()));
  return trim(first);
}

Result<std::string> requirement_text(std::string_view key, std::string_view operation, const Value& values) {
  std::vector<std::string> words;
  for (const Value& value : values.items()) words.emplace_back(value.str());
  if (!is_label_key(key) || !std::ranges::all_of(words, is_label_value)) {
    return fail(fmt::format("the selector's term for \"{}\" has an invalid key or value", key));
  }
  if (operation == "In" && words.size() == 1) return fmt::format("{}={}", key, words[0]);
  if ((operation == "In" || operation == "NotIn") && !words.empty()) {
    return fmt::format("{} {} ({})", key, to_lower(operation), join(words, ","));
  }
  if (operation == "Exists" && words.empty()) return std::string(key);
  if (operation == "DoesNotExist" && words.empty()) return fmt::format("!{}", key);
  return fail(
      fmt::format("the selector's operator \"{}\" for \"{}\" is unknown or does not fit its values", operation, key));
}

}  // namespace

bool is_label_value(std::string_view text) {
  return text.empty() || (text.size() <= 63 && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
                          std::ranges::all_of(text, is_value_character));
}

bool selector_matches(std::string_view selector, const Value& labels) {
  for (selector = trim(selector); !selector.empty();) {
    const std::optional<Requirement> requirement = parse_requirement(pop_requirement(selector));
    if (!requirement || !requirement->holds_for(labels)) return false;
  }
  return true;
}

Result<void> check_selector(std::string_view selector) {
  for (selector = trim(selector); !selector.empty();) {
    const std::string_view text = pop_requirement(selector);
    if (!parse_requirement(text)) {
      return fail(fmt::format("\"{}\" is no label selector: write a=b, a!=b, a, !a or a in (b,c)", text));
    }
  }
  return {};
}

Result<std::string> selector_from(const Value& label_selector) {
  std::vector<Result<std::string>> terms;
  for (const auto& [key, value] : label_selector["matchLabels"].members()) {
    terms.push_back(requirement_text(key, "In", Value::array({value})));
  }
  for (const Value& term : label_selector["matchExpressions"].items()) {
    terms.push_back(requirement_text(term["key"].str(), term["operator"].str(), term["values"]));
  }
  std::vector<std::string> texts;
  for (const Result<std::string>& term : terms) {
    RECKON_TRY(term);
    texts.push_back(*term);
  }
  return join(texts, ",");
}

}  // namespace reckon
