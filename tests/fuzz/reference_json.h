#pragma once

#include <optional>
#include <string_view>

#include "reckon/value.h"

namespace reckon::fuzz {

// RFC 8259, read the slow and plain way. Absent if the text is not JSON. Nothing where the RFC leaves a reader the
// choice: deep nesting, half a surrogate pair, a byte-order mark, and a number beyond a double's range or very long.
std::optional<Value> reference_json(std::string_view text);

}  // namespace reckon::fuzz
