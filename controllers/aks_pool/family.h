#pragma once

#include "reckon/view.h"

namespace reckon::aks_pool {

constexpr std::string_view kClusterApiVersions[] = {"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"};
constexpr std::string_view kStableVersions[] = {
    "containerservice.azure.com/v20260501",
    "containerservice.azure.com/v1api20250801",
    "containerservice.azure.com/v1api20240901",
    "containerservice.azure.com/v1api20231001",
};
constexpr std::string_view kPreviewVersions[] = {
    "containerservice.azure.com/v20251002preview",
    "containerservice.azure.com/v1api20240402preview",
    "containerservice.azure.com/v1api20231102preview",
    "containerservice.azure.com/v1api20230202preview",
};

constexpr Kind kPool{"infrastructure.cluster.x-k8s.io/v1beta1", "AzureManagedMachinePool", "azuremanagedmachinepools"};
constexpr Kind kMachinePool{.api_version = "cluster.x-k8s.io/v1beta1",
                            .kind = "MachinePool",
                            .resource = "machinepools",
                            .versions = kClusterApiVersions};
constexpr Kind kCluster{.api_version = "cluster.x-k8s.io/v1beta1",
                        .kind = "Cluster",
                        .resource = "clusters",
                        .versions = kClusterApiVersions};
constexpr Kind kControlPlane{"infrastructure.cluster.x-k8s.io/v1beta1", "AzureManagedControlPlane",
                             "azuremanagedcontrolplanes"};
constexpr Kind kAgentPool{.api_version = "containerservice.azure.com/v1api20231001",
                          .kind = "ManagedClustersAgentPool",
                          .resource = "managedclustersagentpools",
                          .versions = kStableVersions};
constexpr Kind kPreviewAgentPool{.api_version = "containerservice.azure.com/v1api20230202preview",
                                 .kind = kAgentPool.kind,
                                 .resource = kAgentPool.resource,
                                 .versions = kPreviewVersions};

// A cluster that serves no later agent pool runs CAPZ v1.14, and reckon then does as that release does.
inline bool is_oldest_version(const Object& agent_pool) {
  const std::string_view version = agent_pool.key().api_version();
  return version == kAgentPool.api_version || version == kPreviewAgentPool.api_version;
}

// A pool and the objects around it. Any but the pool may be absent.
struct Family {
  Object pool;
  Object machine_pool;
  Object cluster;
  Object control_plane;
  Object agent_pool;  // In the version that the control plane selects.
};

}  // namespace reckon::aks_pool
