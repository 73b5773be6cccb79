#include "controllers/postgres/postgres.h"

#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/backup/backup.h"
#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/grants.h"
#include "controllers/postgres/pooler/pooler.h"
#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/protocol/questions.h"
#include "controllers/postgres/protocol/settings.h"
#include "reckon/certificates.h"

namespace reckon {
namespace {

constexpr int kMayKeep = kMayCreate | kMayPatch;

Value unchanged(const AdmissionRequest& request) { return request.object; }

}  // namespace

Controller postgres_controller() {
  using namespace postgres;
  return {
      .name = "postgres",
      .summary = "Runs CloudNativePG's Clusters, Poolers and snapshot Backups",
      .reconcilers = {{kCluster, reduce_cluster},
                      {kPooler, reduce_pooler},
                      {kBackup, reduce_backup},
                      {kScheduledBackup, reduce_scheduled_backup}},
      .uses = {{kCluster, Watch::kAll, kMayPatch | kMayPatchStatus},
               {kPooler, Watch::kAll, kMayPatchStatus},
               {kBackup, Watch::kAll, kMayCreate | kMayPatchStatus},
               {kScheduledBackup, Watch::kAll, kMayPatchStatus},
               {kFailoverQuorum, Watch::kAsRead, kMayCreate},
               {kConfigMap, Watch::kAsRead},
               {kPod, Watch::kAsRead, kMayKeep | kMayDelete},
               {kClaim, Watch::kAsRead, kMayKeep | kMayDelete},
               {kJob, Watch::kAsRead, kMayCreate | kMayDelete},
               {kSecret, Watch::kAsRead, kMayKeep | kMayDelete},
               {kService, Watch::kAsRead, kMayKeep},
               {kServiceAccount, Watch::kAsRead, kMayKeep},
               {kRole, Watch::kAsRead, kMayKeep},
               {kRoleBinding, Watch::kAsRead, kMayKeep},
               {kBudget, Watch::kAsRead, kMayKeep | kMayDelete},
               {kDeployment, Watch::kAsRead, kMayKeep},
               {kVolumeSnapshot, Watch::kAsRead, kMayKeep},
               {kNode, Watch::kAsRead},
               // Each primary renews its Lease every two seconds, which must not reach the log.
               {kLease,
                Watch::kAsRead,
                kMayCreate,
                {},
                {"/spec/renewTime", "/metadata/generation", "/metadata/managedFields", "/metadata/resourceVersion"}}},
      .questions = {kMakeKey, kIssueCertificate, kInspectCertificate, kRandomPassword, kPollInstances,
                    kOperatorIdentity, kControlData, kStartBackup, kStopBackup},
      .admissions = {{kCluster, default_cluster, validate_cluster},
                     {kPooler, nullptr, validate_pooler},
                     {kBackup, unchanged, validate_backup},
                     {kScheduledBackup, unchanged, validate_scheduled_backup}},
      .config = {kOperatorImage, kPostgresImage, kPgBouncerImage, kInheritedLabels, kInheritedAnnotations,
                 kClusterDomain, kDrainTaints, kStandbyTimeout, kPullSecretName, kCertificateDuration,
                 kExpiringCheckThreshold},
      .grants = {std::begin(kGrants), std::end(kGrants)},
  };
}

}  // namespace reckon
