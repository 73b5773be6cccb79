#pragma once

#include "reckon/controller.h"

namespace reckon::aks_pool {

// Turns Cluster API's AzureManagedMachinePools into Azure Service Operator's ManagedClustersAgentPools.
Controller controller();

}  // namespace reckon::aks_pool
