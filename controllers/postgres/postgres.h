#pragma once

#include "reckon/controller.h"

namespace reckon {

// CloudNativePG's Cluster, Pooler, Backup and ScheduledBackup: see docs/controllers/postgres.md.
Controller postgres_controller();

}  // namespace reckon
