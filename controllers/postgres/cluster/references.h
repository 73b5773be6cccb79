// Objects that a Cluster's spec refers to by name.
#pragma once

#include <string>
#include <string_view>

#include "reckon/view.h"

namespace reckon::postgres {

// In the Cluster's namespace. For a name or a kind that only the spec calls for: no spec may stop a pass.
Object get_if_readable(const View& view, const Kind& kind, const Object& cluster, std::string_view name);

// The Secret that the instances load as this member of `certificates`. It is CLUSTER-`suffix` unless a user chose it.
std::string certificate_secret_name(const Object& cluster, std::string_view field, std::string_view suffix);

}  // namespace reckon::postgres
