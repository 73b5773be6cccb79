// The label selector and the field selector of a list, as the one text that sources and reads hold.
#pragma once

#include <string>
#include <string_view>

#include "reckon/value.h"

namespace reckon {

struct ListSelector {
  std::string_view labels;
  std::string_view fields;

  static ListSelector parse(std::string_view text);
  std::string text() const;  // "LABELS", or "LABELS;FIELDS".
  bool matches(const Value& object) const;
};

}  // namespace reckon
