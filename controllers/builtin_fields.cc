#include "controllers/builtin_fields.h"

namespace reckon {
namespace {

constexpr std::string_view kPool = "AzureManagedMachinePool.infrastructure.cluster.x-k8s.io";
constexpr std::string_view kControlPlane = "AzureManagedControlPlane.infrastructure.cluster.x-k8s.io";
constexpr std::string_view kPostgres = "Cluster.postgresql.cnpg.io";
constexpr std::string_view kOpenStack = "OpenStackControlPlane.core.openstack.org";

constexpr FieldTypes kFields[] = {
    {"ConfigMap.", "", "data/*"},
    {"Secret.", "", "type data/*"},
    {"Service.", "spec/", "type selector/*", "ports/-/port"},
    {"Deployment.apps", "spec/", "selector/matchLabels/*", "replicas", "paused"},

    {"Cluster.cluster.x-k8s.io", "spec/", "controlPlaneRef/name infrastructureRef/name", "", "paused"},
    {"MachinePool.cluster.x-k8s.io", "spec/",
     "clusterName providerIDList/- template/spec/version template/spec/infrastructureRef/name", "replicas"},
    {kControlPlane, "spec/",
     "additionalTags/* location nodeResourceGroupName resourceGroupName subscriptionID version virtualNetwork/name "
     "virtualNetwork/resourceGroup virtualNetwork/subnet/name",
     "", "enablePreviewFeatures"},
    {kControlPlane, "status/", "", "", "initialized ready"},
    {kPool, "spec/",
     "additionalTags/* asoManagedClustersAgentPoolPatches/- availabilityZones/- kubeletDiskType mode name nodeLabels/* "
     "nodePublicIPPrefixID osDiskType osType providerIDList/- scaleDownMode scaleSetPriority sku subnetName "
     "taints/-/effect taints/-/key taints/-/value",
     "maxPods osDiskSizeGB scaling/maxSize scaling/minSize",
     "enableEncryptionAtHost enableFIPS enableNodePublicIP enableUltraSSD"},
    {kPool, "spec/kubeletConfig/", "allowedUnsafeSysctls/- cpuCfsQuotaPeriod cpuManagerPolicy topologyManagerPolicy",
     "containerLogMaxFiles containerLogMaxSizeMB imageGcHighThreshold imageGcLowThreshold podMaxPids",
     "cpuCfsQuota failSwapOn"},
    {kPool, "spec/linuxOSConfig/", "transparentHugePageDefrag transparentHugePageEnabled", "swapFileSizeMB"},
    {"ManagedClustersAgentPool.containerservice.azure.com", "spec/", "azureName mode orchestratorVersion vmSize",
     "count maxCount maxPods minCount osDiskSizeGB", "enableAutoScaling"},

    {kPostgres, "spec/",
     "description imageName imagePullPolicy logLevel primaryUpdateMethod primaryUpdateStrategy priorityClassName "
     "schedulerName serviceAccountName env/-/name env/-/value storage/size storage/storageClass walStorage/size "
     "walStorage/storageClass bootstrap/initdb/database bootstrap/initdb/owner affinity/nodeSelector/*",
     "instances failoverDelay imageCatalogRef/major maxSyncReplicas minSyncReplicas postgresGID postgresUID "
     "primaryLease/leaseDurationSeconds primaryLease/renewDeadlineSeconds primaryLease/retryPeriodSeconds "
     "replicationSlots/updateInterval smartShutdownTimeout startDelay stopDelay switchoverDelay",
     "affinity/enablePodAntiAffinity backup/volumeSnapshot/online bootstrap/initdb/dataChecksums enablePDB "
     "enableSuperuserAccess monitoring/disableDefaultQueries monitoring/tls/enabled nodeMaintenanceWindow/reusePVC "
     "replica/enabled replicationSlots/highAvailability/enabled storage/resizeInUseVolumes "
     "walStorage/resizeInUseVolumes"},
    {kPostgres, "spec/postgresql/", "parameters/* pg_hba/-",
     "promotionTimeout synchronous/maxStandbyNamesFromCluster synchronous/number",
     "enableAlterSystem synchronous/failoverQuorum"},
    {"Pooler.postgresql.cnpg.io", "spec/", "cluster/name type pgbouncer/poolMode pgbouncer/parameters/*", "instances",
     "pgbouncer/paused"},
    {"Backup.postgresql.cnpg.io", "spec/", "cluster/name method target", "",
     "online onlineConfiguration/immediateCheckpoint onlineConfiguration/waitForArchive"},
    {"ScheduledBackup.postgresql.cnpg.io", "spec/", "backupOwnerReference cluster/name method schedule target", "",
     "immediate online suspend onlineConfiguration/immediateCheckpoint onlineConfiguration/waitForArchive"},

    {kOpenStack, "spec/", "secret storageClass nodeSelector/*", "",
     "applicationCredential/enabled heat/enabled telemetry/enabled tls/ingress/enabled tls/podLevel/enabled"},
    {kOpenStack, "spec/telemetry/template/", "", "logging/port logging/targetPort",
     "autoscaling/enabled ceilometer/enabled ceilometer/mysqldExporterEnabled logging/enabled metricStorage/enabled"},
    {"OpenStackVersion.core.openstack.org", "spec/", "targetVersion"},

    {"InternalReleaseImage.machineconfiguration.openshift.io", "spec/", "releases/-/name"},

    {"VSphereCluster.infrastructure.cluster.x-k8s.io", "spec/", "identityRef/kind identityRef/name server thumbprint",
     "controlPlaneEndpoint/port"},
    {"VSphereClusterIdentity.infrastructure.cluster.x-k8s.io", "spec/", "secretName"},
};

}  // namespace

std::span<const FieldTypes> builtin_field_types() { return kFields; }

}  // namespace reckon
