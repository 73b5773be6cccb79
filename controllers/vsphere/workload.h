#pragma once

#include "reckon/controller.h"

namespace reckon::vsphere {

// VSphereClusters log in with each source of credentials. Then passwords, servers and pauses change.
void play_clusters(Scenario& scenario, const WorkloadOptions& options);

}  // namespace reckon::vsphere
