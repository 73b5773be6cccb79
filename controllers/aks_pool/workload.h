#pragma once

#include <cstdint>
#include <vector>

#include "core/log/record.h"

namespace reckon {

struct FleetOptions {
  int pools = 1000;
  int changes = 20'000;
  uint64_t seed = 1;
};

// The records of `aks-pool` at work on a generated fleet: it converges, and then takes 90% status updates, 9% spec
// changes and 1% deletions. Each deleted pool is created again.
std::vector<Record> generate_fleet_records(const FleetOptions& options);

}  // namespace reckon
