// A fenced instance keeps its Pod, but its instance manager stops PostgreSQL.
#pragma once

#include <string_view>

#include "reckon/controller.h"

namespace reckon::postgres {

// The annotation's list of Pod names, or absent.
Value parse_fence(const Value& annotation);

Value fenced_names(const Object& cluster);
bool is_fenced(const Object& cluster, std::string_view pod);

// Fences one Pod and notes for which Backup, so that a fence that someone else set is never lifted.
Change fence_for_backup(const Object& cluster, std::string_view pod, const Object& backup);
bool fenced_for_backup(const Object& cluster, const Object& backup);
bool fenced_for_backup(const Object& cluster);

// Lifts the fence of a Backup that has cut its snapshot, failed or gone.
Change lift_spent_fence(const View& view, const Object& cluster);

}  // namespace reckon::postgres
