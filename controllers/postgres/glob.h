#pragma once

#include <string_view>

namespace reckon::postgres {

// As Go's path.Match: `*` and `?` stop at `/`. A malformed glob matches nothing.
bool glob_matches(std::string_view glob, std::string_view text);

}  // namespace reckon::postgres
