// The steps of a pointer: see Value. A step is in its escaped form unless a name says otherwise.
#pragma once

#include <string>
#include <string_view>

#include "reckon/value.h"

namespace reckon {

// `parent` with one more step, for a key that may hold `/` or `~`.
std::string pointer_to(std::string_view parent, std::string_view key);

// Removes the first step from a non-empty pointer and returns it.
inline std::string_view pop_step(std::string_view& pointer) {
  if (pointer.front() == '/') pointer.remove_prefix(1);
  size_t length = 0;
  while (length < pointer.size() && pointer[length] != '/') ++length;  // Steps are too short for memchr to pay.
  const std::string_view step(pointer.data(), length);
  pointer.remove_prefix(step.size());
  return step;
}

std::string unescape_step(std::string_view step);

// Whether the step has the form `[field=value]`.
bool picks_item(std::string_view step);

// The index that the step names in `array`, or the array's size if there is no such item.
size_t item_index(const Value& array, std::string_view step);

const Value& step_into(const Value& parent, std::string_view step);

// Whether `inner` is `outer` or lies below it.
bool is_within(std::string_view inner, std::string_view outer);

}  // namespace reckon
