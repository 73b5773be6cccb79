// Not for use outside core/value.
#pragma once

#include <span>
#include <string_view>

#include "reckon/value.h"

namespace reckon {

// The object with these members, by the rules of Value::object(). Objects repeat few sequences of keys, so each is
// sorted and interned only once.
Value object_of(std::span<const std::string_view> keys, std::span<const Value> values);

}  // namespace reckon
