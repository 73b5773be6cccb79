#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/admission/recheck.h"
#include "controllers/postgres/admission/validation.h"
#include "controllers/postgres/backup/backup.h"
#include "controllers/postgres/backup/cron.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/settings.h"
#include "controllers/postgres/timestamps.h"
#include "reckon/selector.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kImmediateLabel = "cnpg.io/immediateBackup";
constexpr std::string_view kLastCheck = "/status/lastCheckTime";
constexpr std::string_view kError = "/status/error";
constexpr std::string_view kCopied[] = {"/spec/cluster",
                                        "/spec/method",
                                        "/spec/target",
                                        "/spec/online",
                                        "/spec/onlineConfiguration",
                                        "/spec/pluginConfiguration"};

class Scheduling {
 public:
  Scheduling(const View& view, const Schedule& schedule)
      : view_(view), self_(view.self()), schedule_(schedule), status_(Change::edit(self_).set(kError, {})) {}

  Plan plan() {
    if (!self_.at("/spec/suspend").is_true() && schedule_.next_after(view_.now()) != 0) {
      self_.at(kLastCheck).empty() ? begin() : run_if_due();
    }
    return plan_.report(status_);
  }

 private:
  void begin() {
    if (!self_.at("/spec/immediate").is_true()) {
      status_.set(kLastCheck, format_time(view_.now()));
      return;
    }
    for (const Object& backup : backups()) {
      if (backup.label(kImmediateLabel) == "true") return advance(time_at(backup, "/metadata/creationTimestamp"));
    }
    if (self_.at("/spec/method") == "volumeSnapshot" && cluster().str("/status/phase") != kPhaseHealthy) {
      plan_.waiting("its Cluster to be healthy");
    } else {
      run(view_.now(), true);
    }
  }

  void run_if_due() {
    const Time due = schedule_.next_after(time_at(self_, kLastCheck));
    if (due > view_.now()) {
      plan_.wake_at(due);
    } else if (due != 0) {
      run(due, false);
    }
  }

  void run(Time due, bool immediate) {
    const Object backup = view_.get(kBackup, self_.ns(), fmt::format("{}-{}", self_.name(), compact_time(due)));
    const Value ownership = self_.at("/spec/backupOwnerReference");
    if (backup) {
      advance(backup.label(kScheduleLabel) == self_.name() ? due : 0);
    } else if (std::ranges::any_of(backups(), backup_is_open)) {
      plan_.waiting("its last Backup to end");
    } else if (ownership == "cluster" && !cluster()) {
      plan_.waiting("its Cluster, which is to own the Backup");
    } else {
      Change change = new_backup(backup, immediate);
      if (ownership == "self") change.owned_by(self_);
      if (ownership == "cluster") change.owned_by(cluster());
      if (const auto refusal = change.refusal())
        status_.set(kError, fmt::format("cannot create a Backup: {}", *refusal));
      plan_.then(change.event("Normal", "BackupSchedule", fmt::format("Scheduled by {}", self_.name())));
    }
  }

  Change new_backup(const Object& backup, bool immediate) const {
    Change change = Change::ensure(backup);
    for (const std::string_view field : kCopied) change.set(field, self_.at(field));
    add_annotations(change, inherited(view_, kInheritedAnnotations, self_.at("/metadata/annotations")));
    // So that the shard which runs the schedule runs its Backups too.
    change.label(kWatchFilterLabel, self_.label(kWatchFilterLabel));
    return change
        .annotate(kDeadlineAnnotation, self_.annotation(kDeadlineAnnotation))

        .label(kClusterLabel, self_.at("/spec/cluster/name"))
        .label(kScheduleLabel, self_.name())
        .label(kImmediateLabel, immediate ? "true" : "false");
  }

  // `scheduled` is 0 if someone else's Backup had taken the name.
  void advance(Time scheduled) {
    status_.set(kLastCheck, format_time(view_.now()))
        .set("/status/nextScheduleTime", format_time(schedule_.next_after(view_.now())));
    if (scheduled != 0) status_.set("/status/lastScheduleTime", format_time(scheduled));
  }

  Object cluster() const { return view_.get(kCluster, self_.ns(), self_.str("/spec/cluster/name")); }
  std::vector<Object> backups() const {
    return view_.list(kBackup, self_.ns(), fmt::format("{}={}", kScheduleLabel, self_.name()));
  }

  const View& view_;
  Object self_;
  const Schedule& schedule_;
  Change status_;
  Plan plan_;
};

}  // namespace

Plan reduce_scheduled_backup(const View& view, const Key& /*key*/) {
  const Object self = view.self();
  if (self.deleting()) return {};
  Verdict verdict = validate_scheduled_backup(admission_request(view, self));
  if (!is_label_value(self.name())) {
    verdict.problems.push_back({"metadata.name", "labels its Backups, so it may have at most 63 characters"});
  }
  if (!verdict.problems.empty()) {
    return Plan().report(Change::edit(self).set(kError, describe(verdict))).waiting("a valid definition");
  }
  if (!self.at("/spec/suspend").is_true()) {
    for (const Kind& kind : {kBackup, kCluster}) {
      if (const std::optional<std::string> why = view.missing(kind, self.ns(), self.name()))
        return Plan().report(Change::edit(self).set(kError, *why)).waiting(*why);
    }
  }
  const Result<Schedule> schedule = Schedule::parse(self.str("/spec/schedule"));
  return Scheduling(view, *schedule).plan();
}

}  // namespace reckon::postgres
