#pragma once

#include <string_view>

#include "reckon/value.h"

namespace reckon::postgres {

// Whether this spec.replica makes the Cluster follow another, so that its primary is a standby too.
inline bool is_replica_cluster(const Value& replica, std::string_view cluster_name) {
  if (!replica.is_object()) return false;
  return replica["enabled"] ? replica["enabled"].is_true()
                            : replica["self"].or_else(cluster_name) != replica["primary"];
}

}  // namespace reckon::postgres
