// What a new Cluster is recovered from.
#pragma once

#include <string>

#include "controllers/postgres/protocol/spec.h"
#include "reckon/view.h"

namespace reckon::postgres {

// The Backup that spec.bootstrap.recovery names, or an absent object.
Object origin_backup(const View& view, const Object& cluster);

struct Origin {
  Origin(const View& view, const Object& cluster);

  // As a claim's dataSource. Absent if that volume starts empty.
  Value source_for(const Storage& storage) const;

  Object backup;
  Value snapshots;       // As in spec.bootstrap.recovery.volumeSnapshots.
  Object data;           // The snapshot or claim that holds PGDATA.
  std::string obstacle;  // Why the recovery cannot begin.
};

}  // namespace reckon::postgres
