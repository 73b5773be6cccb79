#include "controllers/postgres/cluster/volumes.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/outdated.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/quantity.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kSize = "/resources/requests/storage";

Step create_volume(ClusterPass& pass, std::string_view instance, const Storage& storage, const Origin* origin) {
  Value spec = storage.wishes["pvcTemplate"].or_else(Value::object());
  spec = spec.with_member("accessModes", spec["accessModes"].or_else(Value::array({"ReadWriteOnce"})))
             .with(kSize, storage.size());
  // An empty name is a choice too: no class.
  if (const Value name = storage.wishes["storageClass"]; name.is_string())
    spec = spec.with_member("storageClassName", name);
  if (const Value source = origin != nullptr ? origin->source_for(storage) : Value())
    spec = spec.with_member("dataSource", source);
  const Value labels = Value::object({{"app.kubernetes.io/name", "postgresql"},
                                      {"app.kubernetes.io/component", "database"},
                                      {kInstanceLabel, instance},
                                      {kClaimRoleLabel, storage.role},
                                      {kTablespaceLabel, storage.tablespace}});
  // The data's volume speaks for all.
  const Value annotations =
      Value::object({{kSerialAnnotation, instance.substr(instance.rfind('-') + 1)},
                     {kClaimStatusAnnotation, storage.role == kDataRole ? "initializing" : "ready"}});
  return pass.create(kClaim, Value::object({{"metadata", Value::object({{"name", storage.name_for(instance)},
                                                                        {"labels", labels},
                                                                        {"annotations", annotations}})},
                                            {"spec", spec}}));
}

// A Job would write over one that is someone else's.
bool has_volume(const ClusterPass& pass, const Object& volume, const Storage& storage) {
  const std::string name = storage.name_for(volume.name());
  return named(pass.instances.claims, name) || (!is_initializing(volume) && named(pass.instances.extra_volumes, name));
}

// Whether the stored status knows of it.
bool has_existed(const Object& cluster, std::string_view name) {
  const auto lists_it = [&](std::string_view group) {
    return cluster.at(fmt::format("/status/{}", group)).contains(name);
  };
  return lists_it(kLostVolumes) || std::ranges::any_of(kVolumeGroups, lists_it);
}

// As against storage that has just been added to the spec, which its Pod does not mount yet.
bool has_lost(const ClusterPass& pass, const Object& volume, const Storage& storage) {
  if (is_initializing(volume) || has_volume(pass, volume, storage)) return false;
  const std::string name = storage.name_for(volume.name());
  const Object pod = named(pass.instances.pods, volume.name());
  return (pod ? mounts(pod, name) : has_existed(pass.cluster, name)) && !pass.view.get(kClaim, pass.cluster.ns(), name);
}

bool is_unschedulable(const Object& pod) { return pod.condition("PodScheduled", "reason") == "Unschedulable"; }

// Why a standby is better cloned again, or "".
std::string_view why_broken(const ClusterPass& pass, const Object& volume) {
  const Object pod = named(pass.instances.pods, volume.name());
  const Value window = pass.spec()["nodeMaintenanceWindow"];
  if (pass.instances.is_losing_storage(volume.name()) ||
      std::ranges::any_of(storage_in(pass.spec()),
                          [&](const Storage& storage) { return has_lost(pass, volume, storage); }))
    return "One of the instance's volumes is gone";
  if (pod.annotation("alpha.cnpg.io/unrecoverable") == "true") return "The instance is marked as unrecoverable";
  if (window["inProgress"].is_true() && window["reusePVC"] == false && is_unschedulable(pod))
    return "The instance has no Node, and the maintenance window does not keep volumes";
  return {};
}

}  // namespace

bool is_marked_ready(const Object& volume) { return volume.annotation(kClaimStatusAnnotation) == "ready"; }

Value missing_volumes(const ClusterPass& pass) {
  Value names;
  for (const Storage& storage : storage_in(pass.spec())) {
    for (const Object& volume : pass.instances.volumes) {
      const std::string name = storage.name_for(volume.name());
      if (!is_initializing(volume) && !has_volume(pass, volume, storage) && has_existed(pass.cluster, name))
        names = names.appended(name);
    }
  }
  return names;
}

void check_extra_volumes(const Object& cluster, const Instances& instances, Verdict& verdict) {
  for (const Object& volume : instances.extra_volumes) {
    const std::string_view instance = instance_of(volume);
    const auto is_its = [&](const Storage& storage) { return volume.name() == storage.name_for(instance); };
    if (!named(instances.volumes, instance) || std::ranges::any_of(storage_in(cluster.at("/spec")), is_its)) continue;
    if (!is_owned(volume, cluster) && !mounts(named(instances.pods, instance), volume.name())) continue;
    const char* field =
        volume.name().substr(instance.size()).starts_with("-tbs-") ? "spec.tablespaces" : "spec.walStorage";
    if (std::ranges::count(verdict.problems, field, &Verdict::Problem::field) != 0) continue;
    verdict.problems.push_back({field, fmt::format("is missing, but volume {} is in use; put it back", volume.name())});
  }
}

Step create_instance(ClusterPass& pass, std::string_view instance, const Origin* origin) {
  return create_volume(pass, instance, storage_in(pass.spec()).front(), origin);
}

Step complete_volumes(ClusterPass& pass, const Object& volume, const Origin* origin) {
  Step step = Step::kContinue;
  for (const Storage& storage : storage_in(pass.spec())) {
    if (has_lost(pass, volume, storage)) {
      return pass.wait_in(kPhaseUnrecoverable,
                          fmt::format("Volume {} is lost; restore it, or a backup into a new Cluster",
                                      storage.name_for(volume.name())));
    }
    if (!has_volume(pass, volume, storage)) step |= create_volume(pass, volume.name(), storage, origin);
  }
  return step;
}

void keep_volumes(ClusterPass& pass) {
  if (pass.refused()) return;
  const bool resizes = pass.spec().at("/storage/resizeInUseVolumes") != false;
  for (const Storage& storage : storage_in(pass.spec())) {
    for (const Object& instance : pass.instances.volumes) {
      const Object volume = named(pass.instances.claims, storage.name_for(instance.name()));
      if (volume.at("/status/phase") != "Bound" || volume.deleting()) continue;
      Change change = Change::edit(volume);
      if (resizes && storage.wishes["resizeInUseVolumes"] != false &&
          parse_quantity(volume.at("/spec").at(kSize)) < parse_quantity(storage.size()))
        change.set(fmt::format("/spec{}", kSize), storage.size());
      if (const Value name = storage.wishes.at("/pvcTemplate/volumeAttributesClassName"))
        change.set("/spec/volumeAttributesClassName", name);
      pass.keep(change);
    }
  }
}

// The rolling update then mounts them.
Step add_volumes(ClusterPass& pass) {
  return until_stop(pass.instances.volumes, [&](const Object& volume) {
    return named(pass.instances.pods, volume.name()) ? complete_volumes(pass, volume) : Step::kContinue;
  });
}

// Only while the primary has all the data. The data's volume goes first, so that no instance is left with half of them.
Step discard_broken(ClusterPass& pass) {
  const Report primary = pass.round.of(pass.current());
  if (!primary.serves() || !is_ready(primary.pod) || pass.instances.is_losing_storage(pass.current()))
    return Step::kContinue;
  Step step = Step::kContinue;
  for (const Object& volume : pass.instances.volumes) {
    const std::string_view why = pass.is_primary(volume.name()) ? "" : why_broken(pass, volume);
    if (!why.empty()) step |= pass.act(Change::remove(volume).event("Warning", "Discarded", why));
  }
  for (const Object& extra : pass.instances.extra_volumes) {
    const std::string_view instance = instance_of(extra);
    if (!is_owned(extra, pass.cluster) || pass.is_primary(instance) || named(pass.instances.volumes, instance))
      continue;
    const Object data = pass.view.get(kClaim, pass.cluster.ns(), instance);
    if (!data || data.deleting()) step |= pass.act(Change::remove(extra));
  }
  return step;
}

}  // namespace reckon::postgres
