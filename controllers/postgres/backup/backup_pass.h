// One pass over a Backup.
#pragma once

#include <string>
#include <string_view>

#include "controllers/postgres/protocol/names.h"

namespace reckon::postgres {

class BackupPass {
 public:
  explicit BackupPass(const View& view);

  Value method() const { return self.at("/spec/method").or_else("barmanObjectStore"); }
  std::string now() const { return format_time(view.now()); }

  void fail(std::string_view why);
  void stay_pending(std::string what);

  // A Ready instance, or absent. A standby is preferred, unless the spec says otherwise.
  Object choose_target() const;
  void start(const Object& pod);
  Object target() const { return view.get(kPod, self.ns(), self.str("/status/instanceID/podName")); }

  // Absent until the action is done, and if it fails the Backup.
  Value perform(const QuestionType& action, const Object& pod, const Value& options, const Value& secret);

  const View& view;
  const Object self;
  const Object cluster;
  Change status;
  Plan plan;
};

// It stands from before `started` until the instance manager has been asked. A plugin's Backup stays `started` to its
// end, so the phase cannot tell a new leader, or reckon after upstream's operator, whether to ask.
constexpr std::string_view kToRequestAnnotation = "cnpg.io/reckonToRequest";

Value container_id(const Object& pod);

// Method volumeSnapshot: pending, started, finalizing, and then completed or failed.
void begin_snapshots(BackupPass& pass);
void continue_snapshots(BackupPass& pass);

// The other methods, which the instance manager carries out: pending and started, and then what it writes.
void begin_instance_backup(BackupPass& pass);
void continue_instance_backup(BackupPass& pass);

}  // namespace reckon::postgres
