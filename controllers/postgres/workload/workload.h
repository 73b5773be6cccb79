#pragma once

#include "reckon/controller.h"

namespace reckon::postgres {

// Clusters come up, each with one object of every other kind. Then they roll, scale, fail over and are backed up.
void play_databases(Scenario& scenario, const WorkloadOptions& options);

}  // namespace reckon::postgres
