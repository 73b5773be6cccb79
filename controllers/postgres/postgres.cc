#include "controllers/postgres/postgres.h"

#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/backup/backup.h"
#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/grants.h"
#include "controllers/postgres/dependents.h"
#include "controllers/postgres/external/answers.h"
#include "controllers/postgres/external/plugin_calls.h"
#include "controllers/postgres/field_types.h"
#include "controllers/postgres/pooler/pooler.h"
#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/protocol/questions.h"
#include "controllers/postgres/protocol/settings.h"
#include "controllers/postgres/workload/workload.h"
#include "reckon/certificates.h"

namespace reckon {
namespace {

constexpr int kMayKeep = kMayCreate | kMayPatch;

// Upstream's switches for what this controller does not do. Ignoring one would be a silent surprise.
constexpr ConfigKey kUnsupportedConfig[] = {
    {"CLUSTERS_ROLLOUT_DELAY", "0", ConfigKey::Type::kInteger},
    {"CREATE_ANY_SERVICE", "false", ConfigKey::Type::kBool},
    {"ENABLE_AZURE_PVC_UPDATES", "false", ConfigKey::Type::kBool},
    {"ENABLE_INSTANCE_MANAGER_INPLACE_UPDATES", "false", ConfigKey::Type::kBool},
    {"INSTANCES_ROLLOUT_DELAY", "0", ConfigKey::Type::kInteger},
    {"PLUGIN_SOCKET_DIR", "/plugins"},
};

// These names are CloudNativePG's, so that either operator can take over from the other.
constexpr std::string_view kLeaseName = "db9c8771.cnpg.io";
constexpr WebhookCertificates kWebhookCertificates{.service = "cnpg-webhook-service",
                                                   .ca_secret = "cnpg-ca-secret",
                                                   .serving_secret = "cnpg-webhook-cert",
                                                   .mutating_configuration = "cnpg-mutating-webhook-configuration",
                                                   .validating_configuration = "cnpg-validating-webhook-configuration",
                                                   .owner_selector = "app.kubernetes.io/name=cloudnative-pg",
                                                   .managed_by = postgres::kManagedBy};

Value unchanged(const AdmissionRequest& request) { return request.object; }

}  // namespace

Controller postgres_controller() {
  using namespace postgres;
  Controller module{
      .name = "postgres",
      .summary = "Runs CloudNativePG's Clusters, Poolers and Backups",
      .reconcilers = {{.kind = kCluster, .reduce = reduce_cluster, .takeover_risks = cluster_takeover_risks},
                      {.kind = kPooler, .reduce = reduce_pooler, .takeover_risks = pooler_takeover_risks},
                      {kBackup, reduce_backup},
                      {kScheduledBackup, reduce_scheduled_backup},
                      {kDatabase, reduce_database},
                      {kPublication, reduce_database},
                      {kSubscription, reduce_database},
                      {kDatabaseRole, reduce_database_role}},
      .uses = {{kCluster, Watch::kAll, kMayPatch | kMayPatchStatus},
               {kPooler, Watch::kAll, kMayPatchStatus},
               {kBackup, Watch::kAll, kMayKeep | kMayPatchStatus},
               {kScheduledBackup, Watch::kAll, kMayPatchStatus},
               {kDatabase, Watch::kAll, kMayPatch | kMayPatchStatus},
               {kPublication, Watch::kAll, kMayPatch | kMayPatchStatus},
               {kSubscription, Watch::kAll, kMayPatch | kMayPatchStatus},
               {kDatabaseRole, Watch::kAll, kMayPatch | kMayPatchStatus},
               {kFailoverQuorum, Watch::kAllOnDemand, kMayCreate | kMayDelete},
               {kImageCatalog, Watch::kAsRead},
               {kClusterImageCatalog, Watch::kAsRead},
               {kPodMonitor, Watch::kAsRead, kMayKeep | kMayDelete},
               {kConfigMap, Watch::kAsRead, kMayKeep},
               {kPod, Watch::kAsRead, kMayKeep | kMayDelete | kMayExec},
               {kClaim, Watch::kAsRead, kMayKeep | kMayDelete},
               {kJob, Watch::kAsRead, kMayKeep | kMayDelete},
               {kSecret, Watch::kAsRead, kMayKeep | kMayDelete},
               {kService, Watch::kAsRead, kMayKeep | kMayDelete},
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
                    kOperatorIdentity, kControlData, kStartBackup, kStopBackup, kRequestBackup, kArchivePartialWal},
      .admissions = {{kCluster, default_cluster, validate_cluster},
                     {kPooler, nullptr, validate_pooler},
                     {kBackup, unchanged, validate_backup},
                     {kScheduledBackup, unchanged, validate_scheduled_backup}},
      .config = {kOperatorImage, kPostgresImage, kPgBouncerImage, kInheritedLabels, kInheritedAnnotations,
                 kClusterDomain, kDrainTaints, kStandbyTimeout, kPullSecretName, kCertificateDuration,
                 kExpiringCheckThreshold, kQueriesConfigMap, kQueriesSecret, kIncludePlugins},
      .grants = {std::begin(kGrants), std::end(kGrants)},
      .externals = plugin_calls(),
      .answerer = make_answerer,
      .lease_name = kLeaseName,
      .capabilities = {{"securityContextConstraints", "security.openshift.io/v1", "securitycontextconstraints"},
                       {"volumeSnapshots", kVolumeSnapshot.api_version, kVolumeSnapshot.resource},
                       {"podMonitors", kPodMonitor.api_version, kPodMonitor.resource},
                       {.name = "seccomp", .since_minor_version = 24}},
      .unsupported_config = {std::begin(kUnsupportedConfig), std::end(kUnsupportedConfig)},
      .field_types = {std::begin(kFieldTypes), std::end(kFieldTypes)},
      .workload = play_databases,
  };
  return with_webhook_certificates(std::move(module), kWebhookCertificates);
}

}  // namespace reckon
