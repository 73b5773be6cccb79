#pragma once

#include <string>
#include <vector>

#include "reckon/controller.h"

namespace reckon::postgres {

Plan reduce_pooler(const View& view, const Key& key);
std::vector<std::string> pooler_takeover_risks(const View& view);

// Whether a Pooler with this spec.pgbouncer looks up passwords as the user that the operator provides.
inline bool uses_generated_login(const Value& pgbouncer) {
  return pgbouncer["authQuery"].empty() && pgbouncer.at("/authQuerySecret/name").empty() &&
         pgbouncer.at("/serverTLSSecret/name").empty();
}

}  // namespace reckon::postgres
