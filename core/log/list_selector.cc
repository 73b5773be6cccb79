#include "core/log/list_selector.h"

#include <algorithm>

#include "reckon/selector.h"

namespace reckon {

ListSelector ListSelector::parse(std::string_view text) {
  const size_t end = text.find(';');
  return {text.substr(0, end), end == std::string_view::npos ? std::string_view() : text.substr(end + 1)};
}

std::string ListSelector::text() const {
  std::string text(labels);
  std::ranges::replace(text, ';', '?');  // Malformed either way, and it must not pass for fields.
  return fields.empty() ? text : text.append(";").append(fields);
}

bool ListSelector::matches(const Value& object) const {
  return selector_matches(labels, object.member("metadata").member("labels")) && field_selector_matches(fields, object);
}

}  // namespace reckon
