// Sizes and versions as they stand in a Cluster.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "reckon/value.h"

namespace reckon::postgres {

// A Kubernetes quantity, such as "1Gi", "500m" or 2.
std::optional<double> parse_quantity(const Value& quantity);

// In bytes, from a size such as "128MB". A bare number counts as megabytes, as in upstream's validator.
std::optional<double> parse_postgres_size(std::string_view text);

// The number that the image's tag starts with, or 0.
int64_t major_version(std::string_view image);

// From "HEX/HEX". Anything else is 0, which is behind every real position.
uint64_t parse_lsn(std::string_view text);

// From a standby's status. A restarted one reports less received than it has replayed, or nothing at all.
uint64_t lsn_held_by(const Value& standby);

}  // namespace reckon::postgres
