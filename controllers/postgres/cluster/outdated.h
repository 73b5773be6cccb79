// When a Pod must be replaced. The rule is upstream's, so that neither operator restarts what the other has made.
#pragma once

#include <string>
#include <string_view>

#include "reckon/view.h"

namespace reckon::postgres {

// Whether the Pod mounts this claim.
bool mounts(const Object& pod, std::string_view claim);

// What makes the Pod differ from `wanted`, a whole Pod as it would be made now, or "". It names no value.
std::string why_outdated(const Object& cluster, const Object& pod, const Value& wanted);

}  // namespace reckon::postgres
