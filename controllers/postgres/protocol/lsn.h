// Log sequence numbers: positions in the WAL.
#pragma once

#include <cstdint>
#include <string_view>

#include "reckon/value.h"

namespace reckon::postgres {

// From "HEX/HEX". Anything else is 0, which is behind every real position.
uint64_t parse_lsn(std::string_view text);

// From a standby's status. A restarted one reports less received than it has replayed, or nothing at all.
uint64_t lsn_held_by(const Value& standby);

}  // namespace reckon::postgres
