#pragma once

#include <span>
#include <string_view>

namespace reckon {

// Paths are separated by spaces. A step `*` stands for every member, and `-` for every item.
struct FieldTypes {
  std::string_view kind;   // KIND.GROUP
  std::string_view below;  // What each path starts with.
  std::string_view strings;
  std::string_view integers = {};
  std::string_view booleans = {};
};

// The types of the fields that people write and the built-in controllers read, for where no API server has checked
// them.
std::span<const FieldTypes> builtin_field_types();

}  // namespace reckon
