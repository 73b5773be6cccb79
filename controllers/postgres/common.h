// What several of the reconcilers need.
#pragma once

#include <string>
#include <string_view>

#include "controllers/postgres/protocol/names.h"
#include "reckon/admission.h"

namespace reckon::postgres {

// The setting, or its default.
Value setting(const View& view, const ConfigKey& key);

// The parts of an object that admission looks at, so that a reducer can repeat the webhook's check.
AdmissionRequest admission_request(const View& view, const Object& object);

// "spec.a: why; spec.b: why".
std::string describe(const Verdict& verdict);

bool reconciliation_disabled(const Object& object);

// Whether this spec.replica makes the Cluster follow another, so that its primary is a standby too.
bool is_replica_cluster(const Value& replica, std::string_view cluster_name);

// In the Cluster's namespace. For a name or a kind that only the spec calls for: no spec may stop a pass.
Object get_if_readable(const View& view, const Kind& kind, const Object& cluster, std::string_view name);

// The Secret that the instances load as this member of `certificates`. It is CLUSTER-`suffix` unless a user chose it.
std::string certificate_secret_name(const Object& cluster, std::string_view field, std::string_view suffix);

// The array with the item at its end, unless that is empty or in it already.
Value including(const Value& array, const Value& item);

// "cnpg.io/cluster=NAME".
std::string cluster_selector(std::string_view cluster_name);

// As Go's path.Match: `*` and `?` stop at `/`. A malformed glob matches nothing.
bool glob_matches(std::string_view glob, std::string_view text);

// The members of `metadata` whose keys match one of the globs in a setting.
Value inherited(const View& view, const ConfigKey& globs, const Value& metadata);

// Sets each of the members, and leaves all others.
void add_labels(Change& change, const Value& labels);
void add_annotations(Change& change, const Value& annotations);

// YYYYMMDDhhmmss.
std::string compact_time(Time time);

// 0 if the field holds no time.
Time time_at(const Object& object, std::string_view pointer);

}  // namespace reckon::postgres
