// The flags of the commands that keep running: their own log, metrics, probes and profiles.
#pragma once

#include "adapters/cli/command.h"
#include "adapters/monitoring/endpoints.h"

namespace reckon {

std::vector<Flag> with_monitoring_flags(std::vector<Flag> flags);

// Before any other thread starts.
Result<void> start_logging(const Arguments& arguments);

// Checks the flags and opens no port.
Result<Endpoints::Options> endpoint_options(const Arguments& arguments);

}  // namespace reckon
