#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/admission/allow_list.h"
#include "controllers/postgres/admission/parameters.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/cluster/extra_storage.h"
#include "controllers/postgres/cluster/fence.h"
#include "controllers/postgres/cluster/rules/switchover.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/quantity.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr Accepted kAccepted[] = {
    {"spec",
     "affinity description enablePDB enableSuperuserAccess env envFrom failoverDelay imageName imagePullPolicy "
     "imagePullSecrets inheritedMetadata instances logLevel postgresGID postgresUID primaryLease primaryUpdateMethod "
     "primaryUpdateStrategy priorityClassName resources schedulerName seccompProfile smartShutdownTimeout startDelay "
     "stopDelay superuserSecret switchoverDelay topologySpreadConstraints"},
    {"spec.backup", "target"},
    {"spec.backup.volumeSnapshot", "annotations className labels online onlineConfiguration snapshotOwnerReference"},
    {"spec.bootstrap", ""},
    {"spec.bootstrap.initdb",
     "dataChecksums database encoding localeCType localeCollate owner postInitApplicationSQL postInitSQL "
     "postInitTemplateSQL secret"},
    {"spec.bootstrap.recovery", "database owner secret"},
    {"spec.bootstrap.recovery.volumeSnapshots", "storage"},
    {"spec.monitoring", "customQueriesConfigMap customQueriesSecret disableDefaultQueries"},
    {"spec.postgresql", "enableAlterSystem parameters pg_hba pg_ident promotionTimeout shared_preload_libraries"},
    {"spec.postgresql.synchronous",
     "dataDurability maxStandbyNamesFromCluster method number standbyNamesPost standbyNamesPre"},
    {"spec.probes", ""},
    {"spec.probes.liveness", "isolationCheck"},
    {"spec.replicationSlots", "updateInterval"},
    {"spec.replicationSlots.highAvailability", "enabled slotPrefix"},
    {"spec.replicationSlots.synchronizeReplicas", "enabled"},
    {"spec.storage", "resizeInUseVolumes size storageClass"},
};

constexpr std::string_view kOtherMajor = "must keep the major version of the data: reckon does no major upgrade";

// Of these, upstream accepts more than reckon does.
constexpr std::string_view kStricterFields[] = {"spec.bootstrap.recovery.volumeSnapshots.", "spec.inheritedMetadata.",
                                                "spec.postgresql.pg_hba["};

constexpr size_t kLongestName = 50;
constexpr int64_t kOldestMajor = 13;

// What a check sees and says.
struct Review {
  Value cluster;
  Value spec;
  Verdict verdict = {};

  void require(bool holds, std::string_view field, std::string_view why) {
    if (!holds) verdict.problems.push_back({std::string(field), std::string(why)});
  }
};

bool is_one_of(const Value& value, std::string_view words) { return value.empty() || has_word(words, value.str()); }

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
  const int64_t major = major_version(review.spec["imageName"].str());
  const int64_t stored = review.cluster.at("/status/pgDataImageInfo/majorVersion").integer();
  if (major < kOldestMajor) {
    review.require(!review.spec["imageName"] && review.spec["imageCatalogRef"], "spec.imageName",
                   "needs a tag that starts with a PostgreSQL version of 13 or later");
  } else {
    review.require(stored == 0 || stored == major, "spec.imageName", kOtherMajor);
  }
  review.require(is_one_of(review.spec["imagePullPolicy"], "Always Never IfNotPresent"), "spec.imagePullPolicy",
                 "must be Always, Never or IfNotPresent");
}

void check_storage(Review& review) {
  review.require(parse_quantity(review.spec.at("/storage/size")).value_or(0) > 0, "spec.storage.size",
                 "must be a quantity above zero, such as 10Gi");
}

void check_bootstrap(Review& review) {
  const Value secret = review.spec["superuserSecret"];
  review.require(!secret || !secret["name"].empty(), "spec.superuserSecret.name", "must not be empty");
  const Value recovery = review.spec.at("/bootstrap/recovery");
  if (!recovery) return;
  review.require(!review.spec.at("/bootstrap/initdb"), "spec.bootstrap", "may have only one method");
  const Value source = recovery.at("/volumeSnapshots/storage");
  review.require(source["apiGroup"] == group_of(kVolumeSnapshot.api_version) &&
                     source["kind"] == kVolumeSnapshot.kind && !source["name"].empty(),
                 "spec.bootstrap.recovery.volumeSnapshots.storage",
                 "must name a VolumeSnapshot of apiGroup snapshot.storage.k8s.io");
}

void check_toleration(Review& review, const Value& toleration, size_t index) {
  const auto require = [&](bool holds, std::string_view field, std::string_view why) {
    review.require(holds, fmt::format("spec.affinity.tolerations[{}].{}", index, field), why);
  };
  const bool exists = toleration["operator"] == "Exists";
  const Value key = toleration["key"];
  require(key.empty() ? exists : is_label_key(key.str()), "key", "must be a label key, or empty with operator Exists");
  require(is_one_of(toleration["operator"], "Equal Exists"), "operator", "must be Equal or Exists");
  require(toleration["value"].empty() || (!exists && is_label_value(toleration["value"].str())), "value",
          "must be a label value, and empty with operator Exists");
  require(is_one_of(toleration["effect"], "NoSchedule PreferNoSchedule NoExecute"), "effect",
          "must be NoSchedule, PreferNoSchedule or NoExecute");
  require(!toleration["tolerationSeconds"] || toleration["effect"] == "NoExecute", "tolerationSeconds",
          "needs effect NoExecute");
}

void check_placement(Review& review) {
  const Value affinity = review.spec["affinity"];
  review.require(is_one_of(affinity["podAntiAffinityType"], "preferred required"), "spec.affinity.podAntiAffinityType",
                 "must be preferred or required");
  size_t index = 0;
  for (const Value& toleration : affinity["tolerations"].items()) check_toleration(review, toleration, index++);
}

void check_environment(Review& review) {
  size_t index = 0;
  for (const Value& variable : review.spec["env"].items()) {
    const std::string name = to_lower(variable["name"].str());
    review.require(
        !name.starts_with("pg") && !name.starts_with("cnpg_") && !has_word("pod_name namespace cluster_name", name),
        fmt::format("spec.env[{}].name", index++), "is reserved for the operator");
  }
}

void check_resources(Review& review) {
  const Value requests = review.spec.at("/resources/requests");
  const Value limits = review.spec.at("/resources/limits");
  for (const auto& [name, request] : requests.members()) {
    const double wanted = parse_quantity(request).value_or(0);
    const double limit = parse_quantity(limits[name]).value_or(0);
    const bool huge = name.starts_with("hugepages-");
    review.require(limit == 0 || (huge ? wanted == limit : wanted <= limit),
                   fmt::format("spec.resources.requests.{}", name),
                   huge ? "must equal its limit" : "must not exceed its limit");
  }
  const auto asks_for = [&](std::string_view name) { return requests[name] || limits[name]; };
  review.require(asks_for("cpu") || asks_for("memory") || !(asks_for("hugepages-2Mi") || asks_for("hugepages-1Gi")),
                 "spec.resources", "must name cpu or memory beside huge pages");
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
  size_t index = 0;
  for (const Value& line : review.spec.at("/postgresql/pg_hba").items()) {
    review.require(line.str().find("${podselector:") == std::string_view::npos,
                   fmt::format("spec.postgresql.pg_hba[{}]", index++),
                   "uses a pod selector, which reckon does not support");
  }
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
  const auto size = [](const Value& spec) { return parse_quantity(spec.at("/storage/size")); };
  review.require(!size(review.spec) || size(old) <= size(review.spec), "spec.storage.size", "cannot shrink");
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

bool upstream_accepts(const Value& spec, const Verdict& verdict) {
  return std::ranges::all_of(verdict.problems, [&](const Verdict::Problem& problem) {
    const auto is_within = [&](std::string_view field) { return problem.field.starts_with(field); };
    return problem.message.starts_with(kNotSupported) || problem.message == kOtherMajor ||
           std::ranges::any_of(kStricterFields, is_within) ||
           (problem.field == "spec.storage.size" && spec.at("/storage/size").empty() &&
            spec.at("/storage/pvcTemplate"));
  });
}

Verdict validate_cluster(const AdmissionRequest& request) {
  if (is_being_deleted(request)) return {};
  const Value cluster = default_cluster(request);
  Review review{cluster.with_member("status", request.old_object["status"].or_else(cluster["status"])),
                cluster["spec"]};
  refuse_other_fields(review.spec, kAccepted, review.verdict);
  for (const auto check : {check_name, check_metadata, check_image, check_storage, check_bootstrap, check_placement,
                           check_environment, check_resources, check_replication, check_lease}) {
    check(review);
  }
  check_parameters(review.spec, review.verdict);
  const Value old = request.old_object ? default_cluster({request.old_object, {}, request.config})["spec"] : Value();
  check_extra_storage(review.spec, old, review.cluster["status"], review.verdict);
  if (old) check_update(review, old);
  check_switchover(request, review.verdict);
  return review.verdict;
}

}  // namespace reckon::postgres
