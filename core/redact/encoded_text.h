// Looks into text that may hold other text in base64, hex or percent-encoding.
#pragma once

#include <string_view>

#include "reckon/function_ref.h"

namespace reckon {

using TextTest = FunctionRef<bool(std::string_view)>;

// Whether `test` holds for what some part of the text decodes to, through a few layers. A part that is compressed
// counts as passing, since it could hold anything.
bool encodes(std::string_view text, TextTest test);

// Whether JSON or YAML in the text has this key, also if its quotes are escaped. `value` narrows it to one word.
bool has_key(std::string_view text, std::string_view key, std::string_view value = {});

}  // namespace reckon
