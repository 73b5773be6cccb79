// Checks of where a Cluster's data comes from, and where its backups go.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "controllers/postgres/admission/review.h"
#include "controllers/postgres/protocol/control_data.h"
#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/protocol/spec.h"
#include "controllers/postgres/protocol/whole_number.h"
#include "reckon/text.h"
#include "reckon/time.h"

namespace reckon::postgres {
namespace {

// As PostgreSQL prints a time, or as RFC 3339 has it.
constexpr const char* kTargetTime =
    R"(\d{4}-\d\d-\d\d(( \d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:\d\d){0,2})?)|(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?))?)";

int count_present(const Value& object, std::string_view fields) {
  return static_cast<int>(std::ranges::count_if(split(fields, ' '), [&](std::string_view field) {
    return object[field] && !(object[field].is_string() && object[field].empty());
  }));
}

void require_external(Review& review, const Value& name, std::string_view field) {
  review.require(static_cast<bool>(external_cluster(review.spec, name)), field,
                 "must name an item of spec.externalClusters");
}

void check_import(Review& review, const Value& wishes) {
  const auto require = [&](bool holds, std::string_view field, std::string_view why) {
    review.require(holds, fmt::format("spec.bootstrap.initdb.import.{}", field), why);
  };
  const Value databases = wishes["databases"];
  const auto is_sound = [](const Value& names) { return names.size() <= 1 || !names.contains("*"); };
  if (wishes["type"] == "microservice") {
    require(databases.size() == 1 && databases.item(0).str().find('*') == std::string_view::npos, "databases",
            "must name one database");
    require(wishes["roles"].empty(), "roles", "needs type monolith");
  } else {
    require(wishes["type"] == "monolith", "type", "must be microservice or monolith");
    require(!databases.empty() && is_sound(databases), "databases", "must be names, or * alone");
    require(is_sound(wishes["roles"]), "roles", "must be names, or * alone");
    require(wishes["postImportApplicationSQL"].empty(), "postImportApplicationSQL", "needs type microservice");
  }
}

void check_initdb(Review& review, const Value& initdb) {
  const auto segment = static_cast<uint64_t>(initdb["walSegmentSize"].integer());
  review.require(segment == 0 || std::has_single_bit(segment), "spec.bootstrap.initdb.walSegmentSize",
                 "must be a power of two");
  review.require(!initdb["database"].empty() || initdb["owner"].empty(), "spec.bootstrap.initdb.database",
                 "is needed with an owner");
  for (const std::string_view list : {"secretRefs", "configMapRefs"}) {
    review.each(fmt::format("/bootstrap/initdb/postInitApplicationSQLRefs/{}", list),
                [&](const Value& reference, const std::string& path) {
                  review.require(count_present(reference, "name key") == 2, path, "needs a name and a key");
                });
  }
  if (initdb["import"]) check_import(review, initdb["import"]);
}

void check_target(Review& review, const Value& target, bool from_snapshot) {
  constexpr std::string_view kField = "spec.bootstrap.recovery.recoveryTarget";
  const auto require = [&](std::string_view field, bool holds, std::string_view why) {
    review.require(target[field].empty() || holds, fmt::format("{}.{}", kField, field), why);
  };
  review.require(count_present(target, "targetImmediate targetLSN targetName targetTime targetXID") <= 1, kField,
                 "may have only one target");
  const bool day_exists = parse_time(fmt::format("{}T00:00:00Z", target["targetTime"].str().substr(0, 10))).has_value();
  require("targetTime", day_exists && matches(target["targetTime"], kTargetTime),
          "must be a time such as 2030-01-31T23:59:00Z");
  require("targetLSN", matches(target["targetLSN"], "[0-9a-fA-F]{1,8}/[0-9a-fA-F]{1,8}"),
          "must be an LSN such as 0/5000060");
  require("targetXID", parse_whole<uint32_t>(target["targetXID"].str()).has_value(),
          "must be a whole number of 32 bits");
  require("targetName", target["targetName"].str().size() < 64 && matches(target["targetName"], R"([^\x00-\x1f\x7f]*)"),
          "must have under 64 bytes and no control character");
  require("targetTLI", target["targetTLI"] == "latest" || parse_whole<int64_t>(target["targetTLI"].str()) > 0,
          "must be latest or a number above zero");
  require("backupID", !from_snapshot, "cannot be combined with volumeSnapshots");
  review.require(from_snapshot || !target["backupID"].empty() ||
                     count_present(target, "targetImmediate targetName targetXID") == 0,
                 fmt::format("{}.backupID", kField),
                 "is needed, since this target does not say which backup to start from");
}

void check_recovery(Review& review, const Value& recovery) {
  const Value snapshots = recovery["volumeSnapshots"];
  if (!recovery["source"].empty()) require_external(review, recovery["source"], "spec.bootstrap.recovery.source");
  if (recovery["recoveryTarget"]) check_target(review, recovery["recoveryTarget"], static_cast<bool>(snapshots));
  if (!snapshots) return;
  review.require(!recovery["backup"], "spec.bootstrap.recovery.backup", "cannot be combined with volumeSnapshots");
  review.require(!snapshots["walStorage"] || review.spec["walStorage"], "spec.walStorage",
                 "is needed to recover from a snapshot of the WAL");
  for (const std::string_view field : {"storage", "walStorage"}) {
    const Value source = snapshots[field];
    if (!source && field != "storage") continue;
    const bool is_snapshot =
        source["apiGroup"] == group_of(kVolumeSnapshot.api_version) && source["kind"] == kVolumeSnapshot.kind;
    review.require(
        (is_snapshot || (source["apiGroup"].empty() && source["kind"] == kClaim.kind)) && !source["name"].empty(),
        fmt::format("spec.bootstrap.recovery.volumeSnapshots.{}", field),
        "must name a VolumeSnapshot of apiGroup snapshot.storage.k8s.io, or a PersistentVolumeClaim");
  }
}

bool are_sound_azure_credentials(const Value& azure) {
  const int keys = count_present(azure, "storageKey storageSasToken");
  const int ways =
      keys + (azure["inheritFromAzureAD"].is_true() ? 1 : 0) + (azure["useDefaultAzureCredentials"].is_true() ? 1 : 0);
  return azure["connectionString"] ? ways == 0 && !azure["storageAccount"]
                                   : ways == 1 && (keys == 0 || azure["storageAccount"]);
}

void check_credentials(Review& review, const Value& store) {
  constexpr std::string_view kField = "spec.backup.barmanObjectStore";
  const auto require = [&](std::string_view field, bool holds, std::string_view why) {
    review.require(!store[field] || holds, fmt::format("{}.{}", kField, field), why);
  };
  review.require(count_present(store, "azureCredentials googleCredentials s3Credentials") == 1, kField,
                 "needs one of s3Credentials, azureCredentials and googleCredentials");
  const Value s3 = store["s3Credentials"];
  require("s3Credentials",
          count_present(s3, "accessKeyId secretAccessKey") == (s3["inheritFromIAMRole"].is_true() ? 0 : 2),
          "needs either accessKeyId and secretAccessKey, or inheritFromIAMRole");
  const Value google = store["googleCredentials"];
  require("googleCredentials",
          google["gkeEnvironment"].is_true() != static_cast<bool>(google["applicationCredentials"]),
          "needs either applicationCredentials or gkeEnvironment");
  require("azureCredentials", are_sound_azure_credentials(store["azureCredentials"]),
          "needs one way to log in: connectionString alone, storageAccount with a key or a token, or an identity");
}

// The instance manager names files after these.
bool is_file_name(const Value& name) {
  return name != "." && name != ".." && name.str().find_first_of("/\\") == std::string_view::npos;
}

}  // namespace

void check_bootstrap(Review& review) {
  const Value bootstrap = review.spec["bootstrap"];
  review.require(count_present(bootstrap, "initdb pg_basebackup recovery") <= 1, "spec.bootstrap",
                 "may have only one method");
  if (bootstrap["initdb"]) check_initdb(review, bootstrap["initdb"]);
  if (bootstrap["recovery"]) check_recovery(review, bootstrap["recovery"]);
  if (bootstrap["pg_basebackup"])
    require_external(review, bootstrap.at("/pg_basebackup/source"), "spec.bootstrap.pg_basebackup.source");
}

void check_backup(Review& review) {
  const Value store = review.spec.at("/backup/barmanObjectStore");
  if (store) check_credentials(review, store);
  const Value retention = review.spec.at("/backup/retentionPolicy");
  review.require(retention.empty() || matches(retention, "[1-9][0-9]*[dwm]"), "spec.backup.retentionPolicy",
                 "must be days, weeks or months, such as 30d");
  if (!retention.empty() && !store)
    review.verdict.warnings.emplace_back(
        "spec.backup.retentionPolicy applies only to barmanObjectStore; a plugin has its own");
  const auto archivers = std::ranges::count_if(enabled_plugins(review.spec),
                                               [](const Value& plugin) { return plugin["isWALArchiver"].is_true(); });
  review.require(archivers + (store ? 1 : 0) <= 1, "spec.plugins",
                 "may have only one WAL archiver, and none beside barmanObjectStore");
}

void check_external_clusters(Review& review) {
  review.require_distinct("/externalClusters");
  review.each("/externalClusters", [&](const Value& external, const std::string& path) {
    review.require(count_present(external, "barmanObjectStore connectionParameters plugin") > 0, path,
                   "needs connectionParameters, barmanObjectStore or plugin");
    review.require(is_file_name(external["name"]), path + ".name", "must not be a path");
    for (const std::string_view field : {"sslCert", "sslKey", "sslRootCert"})
      review.require(is_file_name(external[field]["name"]) && is_file_name(external[field]["key"]),
                     fmt::format("{}.{}", path, field), "must have no path as its name or key");
  });
}

void check_replica_cluster(Review& review) {
  const Value replica = review.spec["replica"];
  if (!replica.is_object()) return;
  review.require(!replica["enabled"] || replica["primary"].empty(), "spec.replica.enabled",
                 "cannot be combined with primary");
  require_external(review, replica["source"], "spec.replica.source");
  for (const std::string_view field : {"self", "primary"}) {
    if (!replica[field].empty()) require_external(review, replica[field], fmt::format("spec.replica.{}", field));
  }
  review.require(
      !review.is_replica() || !review.spec.at("/bootstrap/initdb") || review.cluster.at("/metadata/resourceVersion"),
      "spec.bootstrap", "must be recovery or pg_basebackup in a new replica cluster");
  const Value token = replica["promotionToken"];
  if (token.empty()) return;
  review.require(!review.is_replica() && !replica["minApplyDelay"], "spec.replica.promotionToken",
                 "is for a Cluster that is made primary, and has no minApplyDelay");
  review.require(is_promotion_token(token.str()), "spec.replica.promotionToken",
                 "must be the status.demotionToken of the old primary");
}

}  // namespace reckon::postgres
