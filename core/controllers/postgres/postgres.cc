#include "core/controllers/postgres/postgres.h"

#include "core/controllers/postgres/backup.h"
#include "core/controllers/postgres/grants.h"
#include "core/controllers/postgres/names.h"
#include "core/controllers/postgres/settings.h"
#include "core/controllers/postgres/validation.h"

namespace reckon {
namespace {

Value unchanged(const AdmissionRequest& request) { return request.object; }

}  // namespace

Controller postgres_controller() {
  using namespace postgres;
  return {
      .name = "postgres",
      .summary = "Runs CloudNativePG's Clusters, Poolers and snapshot Backups",
      .reconcilers = {{kScheduledBackup, reduce_scheduled_backup}},
      .uses = {{kScheduledBackup, Watch::kAll, kMayPatchStatus},
               {kBackup, Watch::kAll, kMayCreate},
               {kCluster, Watch::kAllOnDemand}},
      .emits_events = true,
      .admissions = {{kBackup, unchanged, validate_backup}, {kScheduledBackup, unchanged, validate_scheduled_backup}},
      .config = {kInheritedAnnotations},
      .grants = {std::begin(kGrants), std::end(kGrants)},
  };
}

}  // namespace reckon
