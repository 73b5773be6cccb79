#pragma once

#include <string_view>
#include <vector>

#include "reckon/controller.h"

namespace reckon::postgres {

constexpr std::string_view kBackupInvalid = "invalid backup definition";
constexpr std::string_view kScheduleLabel = "cnpg.io/scheduled-backup";
constexpr std::string_view kBackupEndAnnotation = "cnpg.io/backupEndTime";

Plan reduce_backup(const View& view, const Key& key);
Plan reduce_scheduled_backup(const View& view, const Key& key);

// Neither over nor invalid: it holds up later Backups.
bool backup_is_open(const Object& backup);
bool backup_is_under_way(const Object& backup);

// Sorted by name.
std::vector<Object> backups_of(const View& view, const Object& cluster);

// What the Cluster's status and metrics say of its archive, Backups and schedules. It is derived, so no crash can lose
// it.
void report_backups(const View& view, const Object& cluster, const std::vector<Object>& backups, Change& status,
                    Plan& plan);

}  // namespace reckon::postgres
