// Tools keep what they applied in annotations, under keys of their own. So copies are known by what they hold.
#pragma once

#include <string_view>

#include "reckon/function_ref.h"
#include "reckon/value.h"

namespace reckon {

using Replacer = FunctionRef<Value(const Value&)>;

// Whether the text holds a Secret with its data, or any object or Pod spec: as JSON or YAML, plain or encoded.
// What is compressed counts as both.
bool holds_secret(std::string_view text);
bool holds_object(std::string_view text);

// What an object has that a copy of it would give away.
enum class Sensitivity : uint8_t { kNone, kSomePaths, kSecret };

// Replaces, at any depth, the data of embedded Secrets and each annotation that may repeat what is sensitive. It works
// on merge patches as on objects.
Value replace_secret_copies(const Value& object, Sensitivity sensitivity, Replacer replace);

}  // namespace reckon
