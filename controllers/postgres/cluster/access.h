// The account and rights with which a Cluster's or a Pooler's Pods reach the API server.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "controllers/postgres/protocol/names.h"

namespace reckon::postgres {

// What upstream's instance manager needs. reckon must itself hold each of these rights.
Value instance_rules(std::string_view cluster, const Value& config_map_names, const Value& secret_names);
Value pooler_rules(std::string_view pooler, const Value& secret_names);

// Gives the ServiceAccount the Role of the owner's name.
void bind_role(Change& binding, const Object& owner, const Value& account);

// Lists these pull Secrets, drops those that it listed before, and leaves others' entries.
void list_pull_secrets(Change& account, const Value& references);

// The operator's own pull Secret, if it has one, as Secret OWNER-pull.
std::optional<Change> copy_pull_secret(const View& view, const Object& owner);

}  // namespace reckon::postgres
