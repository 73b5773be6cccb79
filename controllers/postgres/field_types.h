// The fields that people write and the reducers read.
#pragma once

#include "reckon/controller.h"

namespace reckon::postgres {

constexpr std::string_view kPostgresName = "Cluster.postgresql.cnpg.io";

constexpr FieldTypes kFieldTypes[] = {
    {kPostgresName, "spec/",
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
    {kPostgresName, "spec/postgresql/", "parameters/* pg_hba/-",
     "promotionTimeout synchronous/maxStandbyNamesFromCluster synchronous/number",
     "enableAlterSystem synchronous/failoverQuorum"},
    {"Pooler.postgresql.cnpg.io", "spec/", "cluster/name type pgbouncer/poolMode pgbouncer/parameters/*", "instances",
     "pgbouncer/paused"},
    {"Backup.postgresql.cnpg.io", "spec/", "cluster/name method target", "",
     "online onlineConfiguration/immediateCheckpoint onlineConfiguration/waitForArchive"},
    {"ScheduledBackup.postgresql.cnpg.io", "spec/", "backupOwnerReference cluster/name method schedule target", "",
     "immediate online suspend onlineConfiguration/immediateCheckpoint onlineConfiguration/waitForArchive"},
};

}  // namespace reckon::postgres
