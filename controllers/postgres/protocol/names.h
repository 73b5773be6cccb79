// The kinds, keys and phases of CloudNativePG. Its instance manager reads many of them, so they are protocol.
#pragma once

#include <string_view>

#include "reckon/controller.h"

namespace reckon::postgres {

constexpr Kind kCluster{"postgresql.cnpg.io/v1", "Cluster", "clusters"};
constexpr Kind kBackup{"postgresql.cnpg.io/v1", "Backup", "backups"};
constexpr Kind kScheduledBackup{"postgresql.cnpg.io/v1", "ScheduledBackup", "scheduledbackups"};
constexpr Kind kPooler{"postgresql.cnpg.io/v1", "Pooler", "poolers"};
constexpr Kind kFailoverQuorum{"postgresql.cnpg.io/v1", "FailoverQuorum", "failoverquorums"};
constexpr Kind kDatabase{"postgresql.cnpg.io/v1", "Database", "databases"};
constexpr Kind kDatabaseRole{"postgresql.cnpg.io/v1", "DatabaseRole", "databaseroles"};
constexpr Kind kPublication{"postgresql.cnpg.io/v1", "Publication", "publications"};
constexpr Kind kSubscription{"postgresql.cnpg.io/v1", "Subscription", "subscriptions"};
constexpr Kind kImageCatalog{"postgresql.cnpg.io/v1", "ImageCatalog", "imagecatalogs", Scope::kNamespaced, false};
constexpr Kind kClusterImageCatalog{"postgresql.cnpg.io/v1", "ClusterImageCatalog", "clusterimagecatalogs",
                                    Scope::kCluster, false};

constexpr Kind kPod{"v1", "Pod", "pods"};
constexpr Kind kClaim{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
constexpr Kind kServiceAccount{"v1", "ServiceAccount", "serviceaccounts", Scope::kNamespaced, false};
constexpr Kind kJob{"batch/v1", "Job", "jobs"};
constexpr Kind kDeployment{"apps/v1", "Deployment", "deployments"};
constexpr Kind kBudget{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"};
constexpr Kind kLease{"coordination.k8s.io/v1", "Lease", "leases", Scope::kNamespaced, false};
constexpr Kind kRole{"rbac.authorization.k8s.io/v1", "Role", "roles", Scope::kNamespaced, false};
constexpr Kind kRoleBinding{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", Scope::kNamespaced, false};
constexpr Kind kVolumeSnapshot{"snapshot.storage.k8s.io/v1", "VolumeSnapshot", "volumesnapshots"};
constexpr Kind kPodMonitor{"monitoring.coreos.com/v1", "PodMonitor", "podmonitors", Scope::kNamespaced, false};

// The release whose objects reckon's are like. Its operator would rewrite any that named another.
constexpr std::string_view kUpstreamVersion = "1.30.0";

constexpr std::string_view kClusterLabel = "cnpg.io/cluster";
constexpr std::string_view kInstanceLabel = "cnpg.io/instanceName";
constexpr std::string_view kPoolerLabel = "cnpg.io/poolerName";
constexpr std::string_view kPodRoleLabel = "cnpg.io/podRole";
constexpr std::string_view kJobRoleLabel = "cnpg.io/jobRole";
constexpr std::string_view kClaimRoleLabel = "cnpg.io/pvcRole";
constexpr std::string_view kTablespaceLabel = "cnpg.io/tablespaceName";
constexpr std::string_view kRoleLabel = "cnpg.io/instanceRole";
constexpr std::string_view kOldRoleLabel = "role";
constexpr std::string_view kBackupNameLabel = "cnpg.io/backupName";
constexpr std::string_view kReloadLabel = "cnpg.io/reload";
constexpr std::string_view kManagedByLabel = "app.kubernetes.io/managed-by";
constexpr std::string_view kManagedBy = "cloudnative-pg";

constexpr std::string_view kSerialAnnotation = "cnpg.io/nodeSerial";
constexpr std::string_view kClaimStatusAnnotation = "cnpg.io/pvcStatus";
constexpr std::string_view kPodSpecAnnotation = "cnpg.io/podSpec";
constexpr std::string_view kRestartedAtAnnotation = "kubectl.kubernetes.io/restartedAt";
constexpr std::string_view kFenceAnnotation = "cnpg.io/fencedInstances";
constexpr std::string_view kDeadlineAnnotation = "cnpg.io/volumeSnapshotDeadline";
constexpr std::string_view kLabelFileAnnotation = "cnpg.io/backupLabelFile";
constexpr std::string_view kTablespaceMapAnnotation = "cnpg.io/backupTablespaceMapFile";
constexpr std::string_view kHibernationAnnotation = "cnpg.io/hibernation";  // Also the type of a condition.
constexpr std::string_view kVersionAnnotation = "cnpg.io/operatorVersion";
constexpr std::string_view kReconcilePodSpecAnnotation = "cnpg.io/reconcilePodSpec";

constexpr std::string_view kDataRole = "PG_DATA";
constexpr std::string_view kWalRole = "PG_WAL";
constexpr std::string_view kTablespaceRole = "PG_TABLESPACE";
constexpr std::string_view kMajorUpgradeRole = "major-upgrade";
constexpr std::string_view kDefaultQueries = "cnpg-default-monitoring";  // A ConfigMap or a Secret, with key `queries`.
constexpr std::string_view kUsesFailoverQuorum = "/spec/postgresql/synchronous/failoverQuorum";

// The lists in a Cluster's status that its volumes are sorted into.
constexpr std::string_view kVolumeGroups[] = {"healthyPVC", "resizingPVC", "initializingPVC", "danglingPVC"};

constexpr std::string_view kPendingTarget = "pending";  // As `targetPrimary`: the old primary must stop.

constexpr std::string_view kPhaseHealthy = "Cluster in healthy state";
constexpr std::string_view kPhaseInvalid = "Invalid cluster definition";
constexpr std::string_view kPhaseCannotCreate = "Unable to create required cluster objects";
constexpr std::string_view kPhaseFirstPrimary = "Setting up primary";
constexpr std::string_view kPhaseNewReplica = "Creating a new replica";
constexpr std::string_view kPhaseInactivePods = "Waiting for the instances to become active";
constexpr std::string_view kPhaseFailover = "Failing over";
constexpr std::string_view kPhaseSwitchover = "Switchover in progress";
constexpr std::string_view kPhaseUpgrade = "Upgrading cluster";
constexpr std::string_view kPhaseMajorUpgrade = "Upgrading Postgres major version";
constexpr std::string_view kPhasePromotion = "Promoting to primary cluster";
constexpr std::string_view kPhaseBadCatalog = "Cluster has incomplete or invalid image catalog";
constexpr std::string_view kPhaseUnknownPlugin =
    "Cluster cannot proceed to reconciliation due to an unknown plugin being required";
constexpr std::string_view kPhasePluginFailure =
    "Cluster cannot proceed to reconciliation due to an error while interacting with plugins";
constexpr std::string_view kPhaseUserAction = "Waiting for user action";
constexpr std::string_view kPhaseRestartInPlace = "Primary instance is being restarted in-place";
constexpr std::string_view kPhaseRecreatePrimary = "Primary instance is being restarted without a switchover";
constexpr std::string_view kPhaseUnreachable = "Instance Status Extraction Error: HTTP communication issue";
constexpr std::string_view kPhaseDiskFull = "Not enough disk space";
constexpr std::string_view kPhaseUnrecoverable = "Cluster is unrecoverable and needs manual intervention";

}  // namespace reckon::postgres
