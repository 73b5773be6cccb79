#include "controllers/postgres/protocol/spec.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/protocol/names.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

std::string tablespace_suffix(std::string_view tablespace) {
  std::string name = to_lower(tablespace);
  if (name.starts_with('_')) name.front() = '1';
  std::ranges::replace_if(name, [](char c) { return c == '_' || c == '$'; }, '-');
  return "-tbs-" + name;
}

}  // namespace

bool is_replica_cluster(const Value& replica, std::string_view cluster_name) {
  if (!replica.is_object()) return false;
  return replica["enabled"] ? replica["enabled"].is_true()
                            : replica["self"].or_else(cluster_name) != replica["primary"];
}

Value bootstrap_method(const Value& spec) {
  const Value bootstrap = spec["bootstrap"];
  return bootstrap["recovery"].or_else(bootstrap["pg_basebackup"]).or_else(bootstrap["initdb"]);
}

Value external_cluster(const Value& spec, const Value& name) {
  for (const Value& external : spec["externalClusters"].items()) {
    if (external["name"] == name) return external;
  }
  return {};
}

std::vector<Value> enabled_plugins(const Value& spec) {
  std::vector<Value> plugins;
  for (const Value& plugin : spec["plugins"].items()) {
    if (plugin["enabled"] != false) plugins.push_back(plugin);
  }
  return plugins;
}

bool archives_by_plugin(const Value& spec) {
  return std::ranges::any_of(enabled_plugins(spec),
                             [](const Value& plugin) { return plugin["isWALArchiver"].is_true(); });
}

bool archives_wal(const Value& spec) { return spec.at("/backup/barmanObjectStore") || archives_by_plugin(spec); }

std::vector<Storage> storage_in(const Value& spec) {
  std::vector<Storage> all = {{"spec.storage", kDataRole, "", {}, spec["storage"]}};
  for (const Value& tablespace : spec["tablespaces"].items()) {
    all.push_back({fmt::format("spec.tablespaces[{}].storage", all.size() - 1), kTablespaceRole,
                   tablespace_suffix(tablespace["name"].str()), tablespace["name"], tablespace["storage"]});
  }
  std::ranges::stable_sort(all, {}, [](const Storage& storage) { return storage.tablespace.str(); });
  if (spec["walStorage"].is_object()) all.push_back({"spec.walStorage", kWalRole, "-wal", {}, spec["walStorage"]});
  return all;
}

}  // namespace reckon::postgres
