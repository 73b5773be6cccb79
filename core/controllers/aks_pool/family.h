#pragma once

#include "core/api/view.h"

namespace reckon::aks_pool {

constexpr Kind kPool{"infrastructure.cluster.x-k8s.io/v1beta1", "AzureManagedMachinePool", "azuremanagedmachinepools"};
constexpr Kind kMachinePool{"cluster.x-k8s.io/v1beta1", "MachinePool", "machinepools"};
constexpr Kind kCluster{"cluster.x-k8s.io/v1beta1", "Cluster", "clusters"};
constexpr Kind kControlPlane{"infrastructure.cluster.x-k8s.io/v1beta1", "AzureManagedControlPlane",
                             "azuremanagedcontrolplanes"};
constexpr Kind kAgentPool{"containerservice.azure.com/v1api20231001", "ManagedClustersAgentPool",
                          "managedclustersagentpools"};
constexpr Kind kPreviewAgentPool{"containerservice.azure.com/v1api20230202preview", kAgentPool.kind,
                                 kAgentPool.resource};

// A pool and the objects around it. Any but the pool may be absent.
struct Family {
  Object pool;
  Object machine_pool;
  Object cluster;
  Object control_plane;
  Object agent_pool;  // In the version that the control plane selects.
};

}  // namespace reckon::aks_pool
