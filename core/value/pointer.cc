#include "core/value/pointer.h"

#include <charconv>

namespace reckon {

std::string pointer_to(std::string_view parent, std::string_view key) {
  std::string pointer;
  pointer.reserve(parent.size() + key.size() + 4);
  pointer += parent;
  pointer += '/';
  for (const char c : key) {
    if (c == '~' || c == '/') {
      pointer += c == '~' ? "~0" : "~1";
    } else {
      pointer += c;
    }
  }
  return pointer;
}

std::string unescape_step(std::string_view step) {
  std::string key(step);
  for (size_t at = key.find('~'); at != std::string::npos && at + 1 < key.size(); at = key.find('~', at + 1)) {
    if (key[at + 1] == '0' || key[at + 1] == '1') key.replace(at, 2, 1, key[at + 1] == '0' ? '~' : '/');
  }
  return key;
}

bool picks_item(std::string_view step) {
  return step.starts_with('[') && step.ends_with(']') && step.find('=') != std::string_view::npos;
}

size_t item_index(const Value& array, std::string_view step) {
  const std::span<const Value> items = array.children();
  if (picks_item(step)) {
    const size_t equals = step.find('=');
    const std::string_view field = step.substr(1, equals - 1);
    const std::string wanted = unescape_step(step.substr(equals + 1, step.size() - equals - 2));
    size_t index = 0;
    while (index < items.size() && items[index].member(field).str() != wanted) ++index;
    return index;
  }
  size_t index = 0;
  const auto [end, error] = std::from_chars(step.begin(), step.end(), index);
  return error == std::errc() && end == step.end() && index < items.size() ? index : items.size();
}

const Value& step_into(const Value& parent, std::string_view step) {
  if (parent.is_array()) {
    const size_t index = item_index(parent, step);
    if (index < parent.size()) return parent.children()[index];
  }
  return step.find('~') == std::string_view::npos ? parent.member(step) : parent.member(unescape_step(step));
}

bool is_within(std::string_view inner, std::string_view outer) {
  return inner.starts_with(outer) && (inner.size() == outer.size() || inner[outer.size()] == '/');
}

}  // namespace reckon
