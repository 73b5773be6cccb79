// The instance manager watches no Secret or ConfigMap: a new version in the status is what makes it read one again.
#pragma once

#include <string_view>

#include "controllers/postgres/cluster/cluster_pass.h"

namespace reckon::postgres {

// As a member of status.secretsResourceVersion.
void report_secret_version(ClusterPass& pass, std::string_view field, const Object& secret);

// As a map by name. One that is missing holds nothing up.
void report_versions(ClusterPass& pass, const Kind& kind, const Value& names, std::string_view pointer);

}  // namespace reckon::postgres
