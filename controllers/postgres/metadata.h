// Owner references, labels and annotations: whose an object is, and what a Cluster gives its own.
#pragma once

#include <string>
#include <string_view>

#include "controllers/postgres/protocol/names.h"

namespace reckon::postgres {

// Not by an earlier namesake of the owner.
bool is_owned(const Object& object, const Object& owner);

// As a restore from a backup of the Kubernetes objects leaves it.
bool is_orphan(const Object& object);

// Whether it is the owner's, or an orphan that is labelled for it.
bool may_keep(const Object& object, const Object& owner);

bool is_label_key(std::string_view key);

// Whether the API server would take this member of "labels" or "annotations". Others are never inherited, or they would
// keep every object from being written.
bool is_well_formed(std::string_view section, std::string_view key, const Value& value);

// Keys that steer Services or say which volumes hold data. They are never inherited.
bool is_reserved_key(std::string_view key);

// The members of both; those of `over` win.
Value merged(Value under, const Value& over);

// What all of a Cluster's objects carry, but for its certificates.
Value common_labels(const View& view, const Object& cluster);
Value common_annotations(const View& view, const Object& cluster);

// app.kubernetes.io/*, for Services, budgets, Jobs and Pods.
Value app_labels(const Object& cluster);

Change ensure_controlled(const Object& object, const Object& owner);

// The object, controlled by the Cluster and with its common labels and annotations.
Change ensure_owned(const View& view, const Object& cluster, const Object& object);

bool reconciliation_disabled(const Object& object);

// "cnpg.io/cluster=NAME".
std::string cluster_selector(std::string_view cluster_name);

// The members of `metadata` whose keys match one of the globs in a setting.
Value inherited(const View& view, const ConfigKey& globs, const Value& metadata);

// Sets each of the members, and leaves all others.
void add_labels(Change& change, const Value& labels);
void add_annotations(Change& change, const Value& annotations);

}  // namespace reckon::postgres
