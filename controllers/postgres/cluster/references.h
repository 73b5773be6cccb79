// Objects that a Cluster's spec refers to by name.
#pragma once

#include <string>
#include <string_view>

#include "reckon/view.h"

namespace reckon::postgres {

// In the user's namespace. For a name or a kind that only the spec calls for: no spec may stop a pass.
Object get_if_readable(const View& view, const Kind& kind, const Object& user, std::string_view name);

// The Secret that the spec asks for as this member of `certificates`. It is CLUSTER-`suffix` unless a user chose it.
std::string wanted_certificate_secret(const Object& cluster, std::string_view field, std::string_view suffix);

// The one that the instances load.
std::string certificate_secret_name(const Object& cluster, std::string_view field, std::string_view suffix);

// Each is a list of names.
Value custom_query_names(const Object& cluster, const Kind& kind);  // Of ConfigMaps or of Secrets.
Value role_secret_names(const Object& cluster);
Value external_cluster_secret_names(const Object& cluster);

// All that the instance managers read.
Value readable_secret_names(const View& view, const Object& cluster);

}  // namespace reckon::postgres
