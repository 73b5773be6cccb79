#pragma once

#include "core/api/controller.h"

namespace reckon::postgres {

Plan reduce_scheduled_backup(const View& view, const Key& key);

// Neither over nor invalid: it holds up later Backups.
inline bool backup_is_open(const Object& backup) {
  const std::string_view phase = backup.str("/status/phase");
  return phase != "completed" && phase != "failed" && phase != "invalid backup definition";
}

}  // namespace reckon::postgres
