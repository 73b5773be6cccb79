#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/backup/backup.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/spec.h"
#include "controllers/postgres/timestamps.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kLastFailed = "/status/lastFailedBackup";
constexpr std::string_view kLastSuccessful = "/status/lastSuccessfulBackup";
constexpr Duration kLongestDelay = 10 * kMinute;  // Of a schedule.

// The instance manager writes the other methods' times. The field itself is the first or the last of all.
void report_time(Change& status, std::string_view field, Time time) {
  const std::string by_method = fmt::format("{}ByMethod", field);
  if (time == 0 && !status.at(by_method)["volumeSnapshot"]) return;
  status.set(by_method + "/volumeSnapshot", time == 0 ? Value() : format_time(time));
  const Value all = status.at(by_method);
  const Value times = sorted(Value::array(all.children()));
  status.set(field, times.item(field == kLastSuccessful ? times.size() - 1 : 0));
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

// What is wrong with a schedule, or "".
std::string check_schedule(const View& view, const Object& schedule, const std::vector<Object>& backups, Plan& plan) {
  if (const Value error = schedule.at("/status/error"); !error.empty()) return std::string(error.str());
  Object last;
  for (const Object& backup : backups) {
    if (backup.label(kScheduleLabel) == schedule.name() && !backup_is_open(backup) && backup.name() > last.name())
      last = backup;
  }
  if (last && last.at("/status/phase") != "completed") return fmt::format("its last Backup, {}, failed", last.name());
  const Time due = time_at(schedule, "/status/nextScheduleTime");
  if (due == 0) return {};
  if (view.now() >= due + kLongestDelay) return fmt::format("the Backup for {} has not been made", format_time(due));
  plan.wake_at(due + kLongestDelay);
  return {};
}

void report_schedules(const View& view, const Object& cluster, const std::vector<Object>& backups, Change& status,
                      Plan& plan) {
  constexpr const char* kType = "BackupsOnSchedule";
  bool scheduled = false;
  std::vector<std::string> problems;
  for (const Object& schedule : view.list_if_served(kScheduledBackup, cluster.ns())) {
    if (schedule.at("/spec/cluster/name") != cluster.name() || schedule.at("/spec/suspend").is_true()) continue;
    scheduled = true;
    if (const std::string problem = check_schedule(view, schedule, backups, plan); !problem.empty())
      problems.push_back(fmt::format("ScheduledBackup {}: {}", schedule.name(), problem));
  }
  if (!scheduled) {
    status.remove_condition(kType);
    return;
  }
  status.set_condition(problems.empty()
                           ? Condition{kType, "True", "OnSchedule", {}, "No scheduled Backup is late or has failed"}
                           : Condition{kType, "False", "ScheduleFailing", {}, join(problems, "; ")},
                       ConditionStyle::kKubernetes);
  plan.gauge("postgres_backups_on_schedule", problems.empty() ? 1 : 0);
}

// A plugin's Backups leave no time in the Cluster's status.
void report_gauges(const Object& cluster, const std::vector<Object>& backups, Plan& plan) {
  const Value archiving = cluster.condition("ContinuousArchiving", "status");
  if (archiving && archives_wal(cluster.at("/spec"))) plan.gauge("postgres_archiving", archiving == "True" ? 1 : 0);
  Time last = time_at(cluster, kLastSuccessful);
  for (const Object& backup : backups) {
    const Time end = backup.at("/status/phase") == "completed" ? time_at(backup, "/status/stoppedAt") : 0;
    if (end >= time_at(cluster, "/metadata/creationTimestamp")) last = std::max(last, end);
  }
  if (const int64_t seconds = last / kSecond; seconds != 0)
    plan.gauge("postgres_last_backup_timestamp_seconds", static_cast<double>(seconds));
}

}  // namespace

bool backup_is_under_way(const Object& backup) {
  const std::string_view phase = backup.str("/status/phase");
  return backup_is_open(backup) && !phase.empty() && phase != "pending";
}

bool backup_is_open(const Object& backup) {
  const std::string_view phase = backup.str("/status/phase");
  return phase != "completed" && phase != "failed" && phase != kBackupInvalid;
}

std::vector<Object> backups_of(const View& view, const Object& cluster) {
  std::vector<Object> backups = view.list_if_served(kBackup, cluster.ns());
  std::erase_if(backups, [&](const Object& backup) { return backup.at("/spec/cluster/name") != cluster.name(); });
  return backups;
}

void report_backups(const View& view, const Object& cluster, const std::vector<Object>& backups, Change& status,
                    Plan& plan) {
  report_snapshots(view, cluster, status);
  report_schedules(view, cluster, backups, status, plan);
  report_gauges(cluster, backups, plan);
  // What ended before these has been told already, or concerns an earlier namesake.
  Time newest = std::max({time_at(cluster, "/metadata/creationTimestamp"), time_at(cluster, kLastFailed),
                          time_at(cluster, kLastSuccessful)});
  Time last_failure = time_at(cluster, kLastFailed);
  Object last;
  Object running;
  for (const Object& backup : backups) {
    const Value phase = backup.at("/status/phase");
    const Time ended = time_at(backup, "/status/reconciliationTerminatedAt");
    if (backup_is_under_way(backup)) running = backup;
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
