// The fields that people write and the reducers read.
#pragma once

#include "reckon/controller.h"

namespace reckon::aks_pool {

constexpr std::string_view kPoolName = "AzureManagedMachinePool.infrastructure.cluster.x-k8s.io";
constexpr std::string_view kControlPlaneName = "AzureManagedControlPlane.infrastructure.cluster.x-k8s.io";

constexpr FieldTypes kFieldTypes[] = {
    {"Cluster.cluster.x-k8s.io", "spec/", "controlPlaneRef/name infrastructureRef/name", "", "paused"},
    {"MachinePool.cluster.x-k8s.io", "spec/",
     "clusterName providerIDList/- template/spec/version template/spec/infrastructureRef/name", "replicas"},
    {kControlPlaneName, "spec/",
     "additionalTags/* location nodeResourceGroupName resourceGroupName subscriptionID version virtualNetwork/name "
     "virtualNetwork/resourceGroup virtualNetwork/subnet/name",
     "", "enablePreviewFeatures"},
    {kControlPlaneName, "status/", "", "", "initialized ready"},
    {kPoolName, "spec/",
     "additionalTags/* asoManagedClustersAgentPoolPatches/- availabilityZones/- kubeletDiskType mode name nodeLabels/* "
     "nodePublicIPPrefixID osDiskType osType providerIDList/- scaleDownMode scaleSetPriority sku subnetName "
     "taints/-/effect taints/-/key taints/-/value",
     "maxPods osDiskSizeGB scaling/maxSize scaling/minSize",
     "enableEncryptionAtHost enableFIPS enableNodePublicIP enableUltraSSD"},
    {kPoolName, "spec/kubeletConfig/",
     "allowedUnsafeSysctls/- cpuCfsQuotaPeriod cpuManagerPolicy topologyManagerPolicy",
     "containerLogMaxFiles containerLogMaxSizeMB imageGcHighThreshold imageGcLowThreshold podMaxPids",
     "cpuCfsQuota failSwapOn"},
    {kPoolName, "spec/linuxOSConfig/", "transparentHugePageDefrag transparentHugePageEnabled", "swapFileSizeMB"},
    {"ManagedClustersAgentPool.containerservice.azure.com", "spec/", "azureName mode orchestratorVersion vmSize",
     "count maxCount maxPods minCount osDiskSizeGB", "enableAutoScaling"},
};

}  // namespace reckon::aks_pool
