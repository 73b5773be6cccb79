#pragma once

#include "reckon/controller.h"

namespace reckon::aks_pool {

// A fleet of node pools converges, and then takes 90% status updates, 9% spec changes and 1% deletions. Each deleted
// pool is created again.
void play_fleet(Scenario& scenario, const WorkloadOptions& options);

}  // namespace reckon::aks_pool
