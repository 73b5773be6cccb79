#include "controllers/postgres/cluster/origin.h"

#include <fmt/core.h>

#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/protocol/whole_number.h"
#include "reckon/pointer.h"

namespace reckon::postgres {
namespace {

std::string place_of(std::string_view role, const Value& tablespace) {
  return role == kDataRole  ? "/storage"
         : role == kWalRole ? "/walStorage"
                            : pointer_to("/tablespaceStorage", tablespace.str());
}

Value snapshots_of(const Object& backup) {
  Value snapshots;
  for (const Value& element : backup.at("/status/snapshotBackupStatus/elements").items()) {
    snapshots = snapshots.with(place_of(element["type"].str(), element["tablespaceName"]),
                               Value::object({{"apiGroup", group_of(kVolumeSnapshot.api_version)},
                                              {"kind", kVolumeSnapshot.kind},
                                              {"name", element["name"]}}));
  }
  return snapshots;
}

std::string check_major(std::string_view title, int64_t major, const Object& cluster) {
  if (major == 0 || major == requested_major(cluster.at("/spec"))) return {};
  return fmt::format("{} needs an image of PostgreSQL {}", title, major);
}

std::string check_backup(const Object& backup, const Object& cluster) {
  const std::string title = fmt::format("Backup {}", backup.name());
  const Value phase = backup.at("/status/phase");
  if (phase == "failed") return fmt::format("Cannot recover from {}, which has failed", title);
  if (phase != "completed") return fmt::format("Waiting for {} to {}", title, backup ? "complete" : "exist");
  return check_major(title, backup.at("/status/majorVersion").integer(), cluster);
}

// Not View::missing(): a failing /readyz would take the webhooks away from every other Cluster.
Attempt<Object> read_source(const View& view, const Object& cluster, const Value& reference) {
  return view.try_get(reference["kind"] == kClaim.kind ? kClaim : kVolumeSnapshot, cluster.ns(),
                      reference["name"].str());
}

std::string check_source(const View& view, const Object& cluster, const Storage& storage, const Origin& origin) {
  const Value reference = origin.source_for(storage);
  if (!reference) return fmt::format("There is no snapshot for {}", storage.field);
  const std::string title = fmt::format("{} {}", reference["kind"].str(), reference["name"].str());
  const Attempt<Object> read = read_source(view, cluster, reference);
  if (read.failed()) return fmt::format("Cannot recover from {}: {}", title, read.message.str());
  if (!read.value) return fmt::format("Waiting for {}", title);
  const Value role = read.value.label(kClaimRoleLabel).or_else(read.value.annotation(kClaimRoleLabel));
  if (role.or_else(storage.role) != storage.role)
    return fmt::format("{} holds {}, not {}", title, role.str(), storage.role);
  if (read.value.label(kBackupNameLabel) != origin.data.label(kBackupNameLabel))
    return fmt::format("{} is not from the same Backup as {}", title, origin.data.name());
  return check_major(title, parse_whole<int32_t>(read.value.label("cnpg.io/majorVersion").str()).value_or(0), cluster);
}

}  // namespace

Object origin_backup(const View& view, const Object& cluster) {
  return view.get_if_served(kBackup, cluster.ns(), cluster.at("/spec").at("/bootstrap/recovery/backup/name").str());
}

Origin::Origin(const View& view, const Object& cluster)
    : backup(origin_backup(view, cluster)),
      snapshots(snapshots_of(backup).or_else(cluster.at("/spec").at("/bootstrap/recovery/volumeSnapshots"))) {
  if (!backup.name().empty()) obstacle = check_backup(backup, cluster);
  if (!snapshots || !obstacle.empty()) return;
  data = read_source(view, cluster, snapshots["storage"]).value;
  const std::vector<Storage> all = storage_in(cluster.at("/spec"));
  for (const Storage& storage : all) {
    if (obstacle.empty()) obstacle = check_source(view, cluster, storage, *this);
  }
  if (obstacle.empty() && all.size() < 1 + (snapshots["walStorage"] ? 1 : 0) + snapshots["tablespaceStorage"].size())
    obstacle = "The backup has volumes that this Cluster lacks; give it the same walStorage and tablespaces";
}

Value Origin::source_for(const Storage& storage) const {
  return snapshots.at(place_of(storage.role, storage.tablespace));
}

}  // namespace reckon::postgres
