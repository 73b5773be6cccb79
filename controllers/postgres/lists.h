#pragma once

#include "reckon/value.h"

namespace reckon::postgres {

// The array with the item at its end, unless that is empty or in it already.
inline Value including(const Value& array, const Value& item) {
  return item.empty() || array.contains(item) ? array : array.appended(item);
}

inline Value concatenated(Value first, const Value& second) {
  for (const Value& item : second.items()) first = first.appended(item);
  return first;
}

// The place of the item that has this `name`, or the array's size.
inline size_t index_of_name(const Value& array, const Value& name) {
  size_t index = 0;
  while (index < array.size() && array.item(index)["name"] != name) ++index;
  return index;
}

inline Value item_named(const Value& array, const Value& name) { return array.item(index_of_name(array, name)); }

// In the place of its namesake, or else at the end.
inline Value with_named(const Value& array, const Value& item) {
  return array.with_item(index_of_name(array, item["name"]), item);
}

}  // namespace reckon::postgres
