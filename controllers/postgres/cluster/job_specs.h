// The Jobs that fill an instance's volumes.
#pragma once

#include <string_view>

#include "controllers/postgres/cluster/origin.h"
#include "controllers/postgres/cluster/pod_specs.h"

namespace reckon::postgres {

constexpr std::string_view kJoinRole = "join";

// Each is a whole object, before plugins and the API server's defaults.
Value join_job(const PodInputs& inputs);
Value first_primary_job(const PodInputs& inputs, const Origin& origin);

// From the image in `inputs` to `target`.
Value major_upgrade_job(const PodInputs& inputs, const Value& target);

}  // namespace reckon::postgres
