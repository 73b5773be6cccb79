#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/backup/backup.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/timestamps.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kLastFailed = "/status/lastFailedBackup";
constexpr std::string_view kLastSuccessful = "/status/lastSuccessfulBackup";

// Leaves what other methods wrote before reckon came, unless there are snapshots to tell of.
void report_time(Change& status, std::string_view field, Time time) {
  const std::string by_method = fmt::format("{}ByMethod/volumeSnapshot", field);
  if (time == 0 && !status.at(by_method)) return;
  const Value text = time == 0 ? Value() : format_time(time);
  status.set(by_method, text).set(field, text);
}

void report_snapshots(const View& view, const Object& cluster, Change& status) {
  if (!cluster.at("/spec/backup/volumeSnapshot") || view.setting("capabilities")["volumeSnapshots"] == false) return;
  const auto snapshots = view.try_list(kVolumeSnapshot, cluster.ns(), cluster_selector(cluster.name()));
  if (!snapshots.known()) return;
  Time first = 0;
  Time last = 0;
  for (const Object& snapshot : snapshots.value) {
    const Time end = parse_time(snapshot.annotation(kBackupEndAnnotation).str()).value_or(0);
    if (end == 0 || snapshot.deleting()) continue;
    first = first == 0 ? end : std::min(first, end);
    last = std::max(last, end);
  }
  report_time(status, "/status/firstRecoverabilityPoint", first);
  report_time(status, kLastSuccessful, last);
}

}  // namespace

bool backup_is_open(const Object& backup) {
  const std::string_view phase = backup.str("/status/phase");
  return phase != "completed" && phase != "failed" && phase != kBackupInvalid;
}

std::vector<Object> backups_of(const View& view, const Object& cluster) {
  std::vector<Object> backups = view.list_if_served(kBackup, cluster.ns());
  std::erase_if(backups, [&](const Object& backup) { return backup.at("/spec/cluster/name") != cluster.name(); });
  return backups;
}

void report_backups(const View& view, const Object& cluster, const std::vector<Object>& backups, Change& status) {
  report_snapshots(view, cluster, status);
  // What ended before these has been told already, or concerns an earlier namesake.
  Time newest = std::max({time_at(cluster, "/metadata/creationTimestamp"), time_at(cluster, kLastFailed),
                          time_at(cluster, kLastSuccessful)});
  Time last_failure = time_at(cluster, kLastFailed);
  Object last;
  Object running;
  for (const Object& backup : backups) {
    const Value phase = backup.at("/status/phase");
    const Time ended = time_at(backup, "/status/reconciliationTerminatedAt");
    if (phase == "started" || phase == "finalizing") running = backup;
    if (phase == "failed" && ended >= time_at(cluster, "/metadata/creationTimestamp"))
      last_failure = std::max(last_failure, ended);
    if (ended < newest) continue;
    newest = ended;
    last = backup;
  }
  if (last_failure != 0) status.set(kLastFailed, format_time(last_failure));
  const auto say = [&](const char* holds, const char* reason, std::string message) {
    status.set_condition({"LastBackupSucceeded", holds, reason, {}, std::move(message)}, ConditionStyle::kKubernetes);
  };
  if (running) {
    say("False", "BackupStarted", fmt::format("Backup {} is under way", running.name()));
  } else if (last.at("/status/phase") == "completed") {
    say("True", "LastBackupSucceeded", fmt::format("Backup {} completed", last.name()));
  } else if (last) {
    say("False", "LastBackupFailed", fmt::format("Backup {} failed: {}", last.name(), last.str("/status/error")));
  }
}

}  // namespace reckon::postgres
