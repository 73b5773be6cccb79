#include "controllers/postgres/cluster/access.h"

#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/settings.h"
#include "reckon/json.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kGroup = "postgresql.cnpg.io";
constexpr std::string_view kManagedSecretsAnnotation = "cnpg.io/managedSecrets";

Value rule(std::string_view group, std::string_view resource, std::string_view verbs, const Value& names = {}) {
  const std::vector<std::string_view> words = split(verbs, ' ');
  return Value::object({{"apiGroups", Value::array({group})},
                        {"resources", Value::array({resource})},
                        {"verbs", Value::array(std::vector<Value>(words.begin(), words.end()))},
                        {"resourceNames", names}});
}

}  // namespace

Value instance_rules(std::string_view cluster, const Value& config_map_names, const Value& secret_names) {
  const Value own = Value::array({cluster});
  return Value::array({
      rule("", "configmaps", "get watch", config_map_names),
      rule("", "secrets", "get watch", secret_names),
      rule(kGroup, "clusters", "get list watch", own),
      rule(kGroup, "clusters/status", "get patch update watch", own),
      rule(kGroup, "backups", "list get delete"),
      rule(kGroup, "backups/status", "get patch update"),
      rule("", "events", "create patch"),
      rule(kGroup, "databases", "get update list watch"),
      rule(kGroup, "databases/status", "get patch update"),
      rule(kGroup, "publications", "get update list watch"),
      rule(kGroup, "publications/status", "get patch update"),
      rule(kGroup, "subscriptions", "get update list watch"),
      rule(kGroup, "subscriptions/status", "get patch update"),
      rule("coordination.k8s.io", "leases", "get update", own),
      rule(kGroup, "failoverquorums", "get list watch", own),
      rule(kGroup, "failoverquorums/status", "get patch update watch", own),
      rule(kGroup, "databaseroles", "get update list watch"),
      rule(kGroup, "databaseroles/status", "get patch update"),
  });
}

Value pooler_rules(std::string_view pooler, const Value& secret_names) {
  const Value own = Value::array({pooler});
  return Value::array({rule(kGroup, "poolers", "get watch", own),
                       rule(kGroup, "poolers/status", "get patch update watch", own),
                       rule("", "secrets", "get watch", secret_names)});
}

void bind_role(Change& binding, const Object& owner, const Value& account) {
  binding
      .set("/roleRef",
           Value::object({{"apiGroup", group_of(kRole.api_version)}, {"kind", kRole.kind}, {"name", owner.name()}}))
      .set("/subjects", Value::array({Value::object(
                            {{"kind", kServiceAccount.kind}, {"name", account}, {"namespace", owner.ns()}})}));
}

void list_pull_secrets(Change& account, const Value& references) {
  const Value before = parse_json(account.at("/metadata/annotations/cnpg.io~1managedSecrets").str()).value_or(Value());
  Value listed = Value::array();
  Value names = Value::array();
  for (const Value& reference : account.at("/imagePullSecrets").items()) {
    if (references.contains(reference) || !before.contains(reference["name"])) listed = listed.appended(reference);
  }
  for (const Value& reference : references.items()) {
    if (!listed.contains(reference)) listed = listed.appended(reference);
    names = names.appended(reference["name"]);
  }
  account.set("/imagePullSecrets", listed.unless_empty()).annotate(kManagedSecretsAnnotation, to_json(names));
}

std::optional<Change> copy_pull_secret(const View& view, const Object& owner) {
  const Value home = view.setting("OPERATOR_NAMESPACE");
  if (home.empty()) return std::nullopt;
  const Value name = setting(view, kPullSecretName);
  // Pending counts as present, by waiting; one that may not be read counts as absent.
  if (view.try_get(kSecret, home.str(), name.str()).failed()) return std::nullopt;
  const Object original = view.get(kSecret, home.str(), name.str());
  if (!original) return std::nullopt;
  const Object copy = view.get(kSecret, owner.ns(), fmt::format("{}-pull", owner.name()));
  if (copy && !is_owned(copy, owner)) return Change::edit(copy);
  Change change = copy ? Change::edit(copy) : Change::ensure(copy).owned_by(owner).label(kManagedByLabel, kManagedBy);
  return change.set("/type", original.at("/type")).set("/data", original.at("/data"));
}

}  // namespace reckon::postgres
