#pragma once

#include "reckon/value.h"

namespace reckon::postgres {

// The array with the item at its end, unless that is empty or in it already.
inline Value including(const Value& array, const Value& item) {
  return item.empty() || array.contains(item) ? array : array.appended(item);
}

}  // namespace reckon::postgres
