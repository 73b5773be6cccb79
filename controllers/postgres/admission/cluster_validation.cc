#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/admission/parameters.h"
#include "controllers/postgres/admission/review.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/rules/switchover.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/quantity.h"
#include "controllers/postgres/protocol/spec.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

// The fields of upstream's release. Those of a later one would be ignored.
constexpr Accepted kAccepted[] = {
    {"spec",
     "affinity certificates description enablePDB enableSuperuserAccess env envFrom ephemeralVolumeSource "
     "ephemeralVolumesSizeLimit externalClusters failoverDelay imageCatalogRef imageName imagePullPolicy "
     "imagePullSecrets inheritedMetadata instances livenessProbeTimeout logLevel maxSyncReplicas minSyncReplicas "
     "nodeMaintenanceWindow plugins podSecurityContext podSelectorRefs postgresGID postgresUID primaryLease "
     "primaryUpdateMethod primaryUpdateStrategy priorityClassName probes projectedVolumeTemplate replica "
     "replicationSlots "
     "resources schedulerName seccompProfile securityContext serviceAccountName serviceAccountTemplate "
     "smartShutdownTimeout startDelay stopDelay superuserSecret switchoverDelay tablespaces topologySpreadConstraints "
     "walStorage"},
    {"spec.backup", "barmanObjectStore retentionPolicy target"},
    {"spec.backup.volumeSnapshot",
     "annotations className labels online onlineConfiguration snapshotOwnerReference tablespaceClassName walClassName"},
    {"spec.bootstrap", "pg_basebackup"},
    {"spec.bootstrap.initdb",
     "builtinLocale dataChecksums database encoding icuLocale icuRules import locale localeCType localeCollate "
     "localeProvider options owner postInitApplicationSQL postInitApplicationSQLRefs postInitSQL postInitSQLRefs "
     "postInitTemplateSQL postInitTemplateSQLRefs secret walSegmentSize"},
    {"spec.bootstrap.recovery", "backup database owner recoveryTarget secret source volumeSnapshots"},
    {"spec.managed", "roles services"},
    {"spec.monitoring",
     "customQueriesConfigMap customQueriesSecret disableDefaultQueries enablePodMonitor metricsQueriesTTL "
     "podMonitorMetricRelabelings podMonitorRelabelings tls"},
    {"spec.postgresql",
     "enableAlterSystem extensions ldap parameters pg_hba pg_ident promotionTimeout shared_preload_libraries "
     "syncReplicaElectionConstraint"},
    {"spec.postgresql.synchronous",
     "dataDurability failoverQuorum maxStandbyNamesFromCluster method number standbyNamesPost standbyNamesPre"},
    {"spec.storage", "pvcTemplate resizeInUseVolumes size storageClass"},
};

constexpr std::string_view kOtherMajor = "must keep the major version of the data, or raise it to 16 or later";

constexpr size_t kLongestName = 50;
constexpr int64_t kOldestMajor = 13;

constexpr int64_t kOldestUpgradeTarget = 16;

void check_name(Review& review) {
  const Value name = review.cluster.at("/metadata/name");
  const std::string_view text = name.str();
  if (text.empty()) return;  // The API server has yet to generate it.
  review.require(text.size() <= kLongestName && text.front() >= 'a' && text.back() != '-' &&
                     text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos,
                 "metadata.name", "must be a DNS label of at most 50 characters that starts with a letter");
}

void check_metadata(Review& review) {
  const Value annotations = review.cluster.at("/metadata/annotations");
  refuse_annotations(annotations, review.verdict);
  review.require(!annotations[kHibernationAnnotation] || has_word("on off", annotations[kHibernationAnnotation].str()),
                 fmt::format("metadata.annotations.{}", kHibernationAnnotation), "must be on or off");
  if (const Value quorum = annotations[kFailoverQuorumAnnotation]) {
    review.require(has_word("0 f F false False FALSE", quorum.str()) ||
                       (has_word("1 t T true True TRUE", quorum.str()) && review.spec.at("/postgresql/synchronous")),
                   fmt::format("metadata.annotations.{}", kFailoverQuorumAnnotation),
                   "must be false, or true with spec.postgresql.synchronous");
  }
  if (!annotations[kFenceAnnotation].empty() && !parse_fence(annotations[kFenceAnnotation]).is_array()) {
    // Not a problem: a typing error in an emergency must not also switch off failover.
    review.verdict.warnings.push_back(fmt::format("{} is not a JSON list, so nothing is fenced", kFenceAnnotation));
  }
  for (const auto& [section, members] : review.spec["inheritedMetadata"].members()) {
    for (const auto& [key, value] : members.members()) {
      const std::string field = fmt::format("spec.inheritedMetadata.{}.{}", section, key);
      review.require(!is_reserved_key(key), field, "is set by the operator; remove it");
      review.require(is_well_formed(section, key, value), field, "has a key or a value that Kubernetes does not allow");
    }
  }
}

void check_image(Review& review) {
  const int64_t major = requested_major(review.spec);
  const int64_t stored = review.cluster.at("/status/pgDataImageInfo/majorVersion").integer();
  const bool from_catalog = !review.spec["imageCatalogRef"].empty();
  const std::string_view field = from_catalog ? "spec.imageCatalogRef.major" : "spec.imageName";
  if (major < kOldestMajor) {
    review.require(
        false, field,
        from_catalog ? "must be 13 or later" : "needs a tag that starts with a PostgreSQL version of 13 or later");
  } else {
    review.require(stored == 0 || stored == major || (major > stored && major >= kOldestUpgradeTarget), field,
                   kOtherMajor);
  }
  review.require(is_one_of(review.spec["imagePullPolicy"], "Always Never IfNotPresent"), "spec.imagePullPolicy",
                 "must be Always, Never or IfNotPresent");
}

void check_secrets(Review& review) {
  const Value secret = review.spec["superuserSecret"];
  review.require(!secret || !secret["name"].empty(), "spec.superuserSecret.name", "must not be empty");
  const auto has = [&](std::string_view field) { return !review.spec["certificates"][field].empty(); };
  review.require(!has("serverTLSSecret") || has("serverCASecret"), "spec.certificates.serverCASecret",
                 "is needed with serverTLSSecret");
  review.require(!has("serverTLSSecret") || !has("serverAltDNSNames"), "spec.certificates.serverAltDNSNames",
                 "cannot be combined with serverTLSSecret");
  review.require(!has("replicationTLSSecret") || has("clientCASecret"), "spec.certificates.clientCASecret",
                 "is needed with replicationTLSSecret");
}

void check_managed(Review& review) {
  review.require_distinct("/managed/roles");
  review.each("/managed/roles", [&](const Value& role, const std::string& path) {
    const std::string_view name = role.member("name").str();
    review.require(
        !has_word("postgres streaming_replica", name) && !name.starts_with("pg_") && !name.starts_with("cnpg_"),
        path + ".name", "is reserved for the operator");
    review.require(role["connectionLimit"].integer() >= -1, path + ".connectionLimit", "must be -1 or more");
    review.require(!role["disablePassword"].is_true() || !role["passwordSecret"], path + ".passwordSecret",
                   "cannot be combined with disablePassword");
  });
  review.require(!review.spec.at("/managed/services/disabledDefaultServices").contains("rw"),
                 "spec.managed.services.disabledDefaultServices", "cannot name rw");
  review.require_distinct("/managed/services/additional", "/serviceTemplate/metadata/name");
  review.each("/managed/services/additional", [&](const Value& service, const std::string& path) {
    const Value name = service.at("/serviceTemplate/metadata/name");
    const auto is_default = [&](std::string_view type) {
      return name == fmt::format("{}-{}", review.cluster.at("/metadata/name").str(), type);
    };
    review.require(!name.empty() && std::ranges::none_of(split("any r ro rw", ' '), is_default),
                   path + ".serviceTemplate.metadata.name",
                   "must be given, and differ from those of the default Services");
    review.require(service.at("/serviceTemplate/spec/selector").empty(), path + ".serviceTemplate.spec.selector",
                   "is set by the operator; remove it");
  });
}

// A line may have one reference, ${podselector:NAME}.
bool has_sound_reference(const Review& review, std::string_view line) {
  constexpr std::string_view kStart = "${podselector:";
  if (line.find("${") == std::string_view::npos || !matches(line, R"((?s).*\$\{[^:]+:[^}]+\}.*)")) return true;
  line.remove_prefix(line.find("${"));
  const size_t end = line.find('}');
  return line.starts_with(kStart) &&
         item_named(review.spec["podSelectorRefs"], line.substr(kStart.size(), end - kStart.size())) &&
         !matches(line.substr(end), R"((?s).*\$\{[^:]+:[^}]+\}.*)");
}

void check_authentication(Review& review) {
  review.require_distinct("/podSelectorRefs");
  review.each("/podSelectorRefs", [&](const Value& reference, const std::string& path) {
    review.require(selector_from(reference["selector"]).has_value(), path + ".selector", "must be a label selector");
  });
  review.each("/postgresql/pg_hba", [&](const Value& line, const std::string& path) {
    review.require(has_sound_reference(review, line.str()), path,
                   "may have one ${podselector:NAME}, with a name from spec.podSelectorRefs");
  });
  const Value ldap = review.spec.at("/postgresql/ldap");
  review.require(!ldap || !ldap["server"].empty(), "spec.postgresql.ldap.server", "must be given");
  review.require(!ldap["bindAsAuth"] || !ldap["bindSearchAuth"], "spec.postgresql.ldap",
                 "may have only one of bindAsAuth and bindSearchAuth");
}

void check_replication(Review& review) {
  const int64_t instances = review.spec["instances"].integer(1);
  review.require(review.spec["primaryUpdateStrategy"] != "supervised" || instances > 1, "spec.primaryUpdateStrategy",
                 "supervised needs two instances or more");
  const Value synchronous = review.spec.at("/postgresql/synchronous");
  const auto others =
      static_cast<int64_t>(synchronous["standbyNamesPre"].size() + synchronous["standbyNamesPost"].size());
  review.require(!synchronous || synchronous["number"].integer() < instances + others,
                 "spec.postgresql.synchronous.number", "must be below the number of instances and extra standby names");
  if (others > 0 && synchronous["number"].integer() <= others) {
    review.verdict.warnings.emplace_back(
        "spec.postgresql.synchronous: unless they are instances, the extra standbys can acknowledge a write alone, so "
        "there is no automatic failover");
  }
  review.require(!synchronous["failoverQuorum"].is_true() || synchronous["number"].integer() > others,
                 "spec.postgresql.synchronous.failoverQuorum", "needs a number above that of the extra standby names");
  const int64_t least = review.spec["minSyncReplicas"].integer();
  const int64_t most = review.spec["maxSyncReplicas"].integer();
  review.require(least >= 0 && least <= std::max<int64_t>(most, 0), "spec.minSyncReplicas",
                 "must be between 0 and maxSyncReplicas");
  review.require(most >= 0 && most < instances, "spec.maxSyncReplicas",
                 "must be at least 0, and below the number of instances");
  review.require(!synchronous || (least <= 0 && most <= 0), "spec.postgresql.synchronous",
                 "cannot be combined with minSyncReplicas or maxSyncReplicas");
  const Value constraint = review.spec.at("/postgresql/syncReplicaElectionConstraint");
  review.require(!constraint["enabled"].is_true() || !constraint["nodeLabelsAntiAffinity"].empty(),
                 "spec.postgresql.syncReplicaElectionConstraint.nodeLabelsAntiAffinity", "must name a label");
  review.each("/replicationSlots/synchronizeReplicas/excludePatterns",
              [&](const Value& pattern, const std::string& path) {
                review.require(is_regular_expression(pattern), path, "must be a regular expression");
              });
}

void check_lease(Review& review) {
  const Value lease = review.spec["primaryLease"];
  const int64_t deadline = lease["renewDeadlineSeconds"].integer(10);
  review.require(lease["leaseDurationSeconds"].integer(15) > deadline, "spec.primaryLease.leaseDurationSeconds",
                 "must be above renewDeadlineSeconds");
  review.require(5 * deadline > 6 * lease["retryPeriodSeconds"].integer(2), "spec.primaryLease.renewDeadlineSeconds",
                 "must be above 1.2 times retryPeriodSeconds");
}

void check_update(Review& review, const Value& old) {
  const auto same = [&](std::string_view pointer) { return old.at(pointer) == review.spec.at(pointer); };
  const std::vector<Storage> wanted = storage_in(review.spec);
  for (const Storage& before : storage_in(old)) {
    const auto kept = std::ranges::find(wanted, before.suffix, &Storage::suffix);
    if (kept == wanted.end()) {
      review.require(false, before.tablespace ? "spec.tablespaces" : before.field, "cannot be removed");
    } else if (const std::optional<double> size = parse_quantity(kept->size())) {
      review.require(parse_quantity(before.size()) <= size, kept->field + ".size", "cannot shrink");
    }
  }
  constexpr std::string_view kWalLevel = "/postgresql/parameters/wal_level";
  review.require(same(kWalLevel) || review.spec.at(kWalLevel) != "minimal", "spec.postgresql.parameters.wal_level",
                 "cannot become minimal");
  review.require(
      !review.cluster.at("/status/switchReplicaClusterStatus/inProgress").is_true() ||
          review.is_replica() == is_replica_cluster(old["replica"], review.cluster.at("/metadata/name").str()),
      "spec.replica", "cannot change while the Cluster is being demoted");
  review.require(same("/postgresUID"), "spec.postgresUID", "cannot change");
  review.require(same("/postgresGID"), "spec.postgresGID", "cannot change");
  review.require(old.at("/replicationSlots/highAvailability/enabled") == false ||
                     same("/replicationSlots/highAvailability/slotPrefix"),
                 "spec.replicationSlots.highAvailability.slotPrefix", "cannot change while these slots are enabled");
  review.require(
      review.spec["primaryUpdateMethod"] != "switchover" || same("/imageName") || same("/postgresql/parameters"),
      "spec.imageName", "cannot change together with parameters while primaryUpdateMethod is switchover");
}

}  // namespace

bool upstream_accepts(const Verdict& verdict) {
  return std::ranges::all_of(verdict.problems, [&](const Verdict::Problem& problem) {
    return problem.message.starts_with(kNotSupported) || problem.message == kOtherMajor ||
           problem.field.starts_with("spec.inheritedMetadata.");
  });
}

Verdict validate_cluster(const AdmissionRequest& request) {
  if (is_being_deleted(request)) return {};
  const Value cluster = default_cluster(request);
  Review review{cluster.with_member("status", request.old_object["status"].or_else(cluster["status"])),
                cluster["spec"]};
  refuse_other_fields(review.spec, kAccepted, review.verdict);
  for (const auto check :
       {check_name, check_metadata, check_image, check_storage, check_secrets, check_bootstrap, check_backup,
        check_external_clusters, check_replica_cluster, check_placement, check_environment, check_resources,
        check_extensions, check_managed, check_authentication, check_replication, check_lease}) {
    check(review);
  }
  check_parameters(review.spec, review.is_replica(), review.verdict);
  const Value old = request.old_object ? default_cluster({request.old_object, {}, request.config})["spec"] : Value();
  if (review.spec.at("/monitoring/enablePodMonitor").is_true() &&
      request.config.at("/capabilities/podMonitors") == false)
    review.verdict.warnings.emplace_back(
        "spec.monitoring.enablePodMonitor does nothing until the PodMonitor CRD is installed");
  if (old) check_update(review, old);
  check_switchover(request, review.verdict);
  return review.verdict;
}

}  // namespace reckon::postgres
