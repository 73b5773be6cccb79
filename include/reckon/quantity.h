#pragma once

#include <optional>
#include <string_view>

namespace reckon {

// The double nearest to a Kubernetes quantity such as "125m", "1.5Ki" or "5e-1". As in Kubernetes, more than nine
// decimals round away from zero. Nothing if the text is no quantity, or too large for a double.
std::optional<double> parse_quantity(std::string_view text);

}  // namespace reckon
