#pragma once

#include "reckon/function_ref.h"
#include "reckon/value.h"

namespace reckon {

// An array or object with each child replaced by `change(key, child)`; an item has no key. It makes nothing new unless
// a child changes.
Value with_children(const Value& parent, FunctionRef<Value(const Value& key, const Value& child)> change);

}  // namespace reckon
