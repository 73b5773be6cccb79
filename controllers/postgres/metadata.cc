#include "controllers/postgres/metadata.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "controllers/postgres/glob.h"
#include "controllers/postgres/protocol/image.h"
#include "controllers/postgres/protocol/settings.h"
#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kReservedKeys[] = {
    kInstanceLabel,     kPodRoleLabel,          kJobRoleLabel,     kClaimRoleLabel,
    kRoleLabel,         kOldRoleLabel,          kSerialAnnotation, kClaimStatusAnnotation,
    kPodSpecAnnotation, kRestartedAtAnnotation, kTablespaceLabel};

Value passed_on(const View& view, const Object& cluster, const ConfigKey& globs, const std::string& section) {
  Value members = cluster.at("/spec/inheritedMetadata/" + section);
  if (!setting(view, globs).empty())
    members = merged(members, inherited(view, globs, cluster.at("/metadata/" + section)));
  for (const auto& [key, value] : members.members()) {
    if (is_reserved_key(key) || !is_well_formed(section, key, value)) members = members.with_member(key, {});
  }
  return members;
}

}  // namespace

bool is_owned(const Object& object, const Object& owner) {
  return object.controlled_by(owner) && object.controller()["uid"] == owner.uid();
}

bool is_orphan(const Object& object) { return object && object.at("/metadata/ownerReferences").empty(); }

bool may_keep(const Object& object, const Object& owner) {
  if (is_owned(object, owner)) return true;
  const std::string_view label = owner.key().kind() == kPooler.kind ? kPoolerLabel : kClusterLabel;
  return is_orphan(object) && object.label(label) == owner.name() && object.label(kManagedByLabel) == kManagedBy;
}

bool is_label_key(std::string_view key) {
  const size_t slash = key.find('/');
  const std::string_view name = key.substr(slash + 1);
  const std::string_view prefix = slash == std::string_view::npos ? "a" : key.substr(0, slash);
  const auto is_dns_label = [](std::string_view part) {
    return !part.empty() && is_label_value(part) && to_lower(part) == part && part.find('_') == std::string_view::npos;
  };
  return !name.empty() && is_label_value(name) && !prefix.empty() &&
         std::ranges::all_of(split(prefix, '.'), is_dns_label);
}

bool is_well_formed(std::string_view section, std::string_view key, const Value& value) {
  return section == "labels" ? is_label_key(key) && (value.empty() || is_label_value(value.str()))
                             : is_label_key(to_lower(key));
}

bool is_reserved_key(std::string_view key) { return std::ranges::count(kReservedKeys, key) != 0; }

Value merged(Value under, const Value& over) {
  for (const auto& [key, value] : over.members()) under = under.with_member(key, value);
  return under;
}

Value common_labels(const View& view, const Object& cluster) {
  return merged(passed_on(view, cluster, kInheritedLabels, "labels"),
                Value::object({{kClusterLabel, cluster.name()}, {kManagedByLabel, kManagedBy}}));
}

Value common_annotations(const View& view, const Object& cluster) {
  return merged(Value::object({{kVersionAnnotation, kUpstreamVersion}}),
                passed_on(view, cluster, kInheritedAnnotations, "annotations"));
}

Value app_labels(const Object& cluster) {
  // A spec that is refused may name another version than the data has, or none.
  const int64_t major =
      cluster.at("/status/pgDataImageInfo/majorVersion").integer(requested_major(cluster.at("/spec")));
  return Value::object({{"app.kubernetes.io/name", "postgresql"},
                        {"app.kubernetes.io/instance", cluster.name()},
                        {"app.kubernetes.io/version", major == 0 ? Value() : std::to_string(major)},
                        {"app.kubernetes.io/component", "database"}});
}

// Upstream writes some references without blockOwnerDeletion, and a takeover changes no Secret or volume.
Change ensure_controlled(const Object& object, const Object& owner) {
  Change change = Change::ensure(object);
  return is_owned(object, owner) ? change : change.owned_by(owner);
}

Change ensure_owned(const View& view, const Object& cluster, const Object& object) {
  Change change = ensure_controlled(object, cluster);
  add_labels(change, common_labels(view, cluster));
  add_annotations(change, common_annotations(view, cluster));
  return change;
}

bool reconciliation_disabled(const Object& object) {
  return object.annotation("cnpg.io/reconciliationLoop") == "disabled";
}

std::string cluster_selector(std::string_view cluster_name) {
  return fmt::format("{}={}", kClusterLabel, cluster_name);
}

Value inherited(const View& view, const ConfigKey& globs, const Value& metadata) {
  const Value patterns = setting(view, globs);
  std::vector<Value::Member> matching;
  for (const Value::Member& member : metadata.members()) {
    const auto matches = [&](const Value& glob) { return glob_matches(glob.str(), member.key); };
    if (std::ranges::any_of(patterns.children(), matches)) matching.push_back(member);
  }
  return Value::object(matching);
}

void add_labels(Change& change, const Value& labels) {
  for (const auto& [key, value] : labels.members()) change.label(key, value);
}

void add_annotations(Change& change, const Value& annotations) {
  for (const auto& [key, value] : annotations.members()) change.annotate(key, value);
}

}  // namespace reckon::postgres
