// Sizes as they stand in a Cluster.
#pragma once

#include <optional>
#include <string_view>

#include "reckon/value.h"

namespace reckon::postgres {

// A Kubernetes quantity, such as "1Gi", "500m" or 2.
std::optional<double> parse_quantity(const Value& quantity);

// In bytes, from a size such as "128MB". A bare number counts as megabytes, as in upstream's validator.
std::optional<double> parse_postgres_size(std::string_view text);

}  // namespace reckon::postgres
