// What a Cluster's spec implies.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reckon/value.h"

namespace reckon::postgres {

// Whether this spec.replica makes the Cluster follow another, so that its primary is a standby too.
bool is_replica_cluster(const Value& replica, std::string_view cluster_name);

// The method in spec.bootstrap.
Value bootstrap_method(const Value& spec);

// The item of spec.externalClusters, or absent.
Value external_cluster(const Value& spec, const Value& name);

// The items of spec.plugins that are not switched off.
std::vector<Value> enabled_plugins(const Value& spec);

bool archives_by_plugin(const Value& spec);
bool archives_wal(const Value& spec);

// One of the volumes that each instance has.
struct Storage {
  std::string field;  // As people write it: spec.walStorage.
  std::string_view role;
  std::string suffix;  // Follows the name of the instance, or of a Backup.
  Value tablespace;
  Value wishes;

  Value size() const { return wishes["size"].or_else(wishes.at("/pvcTemplate/resources/requests/storage")); }
  std::string name_for(std::string_view owner) const { return std::string(owner) + suffix; }
};

// The data, the tablespaces by name, and then the WAL: the order in which snapshots of them can be recovered from.
std::vector<Storage> storage_in(const Value& spec);

}  // namespace reckon::postgres
