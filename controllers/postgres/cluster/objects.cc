// A Cluster's budgets, rights and Lease.
#include <fmt/core.h>

#include "controllers/postgres/cluster/access.h"
#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"

namespace reckon::postgres {
namespace {

// None if it would keep no Pod.
void keep_budget(ClusterPass& pass, std::string_view name, std::string_view role, int64_t least) {
  if (least <= 0 || pass.cluster.at("/spec/enablePDB") == false)
    return remove_if_owned(pass, pass.view.get(kBudget, pass.cluster.ns(), name));
  keep_owned(pass, kBudget, name, [&](Change& budget) {
    add_labels(budget, app_labels(pass.cluster));
    budget.set("/spec/minAvailable", least)
        .set("/spec/selector",
             Value::object(
                 {{"matchLabels", Value::object({{kClusterLabel, pass.cluster.name()}, {kRoleLabel, role}})}}));
  });
}

// In a maintenance window that keeps the volumes, an instance waits for its Node, so nothing may hold up the drain.
void keep_budgets(ClusterPass& pass) {
  const Value window = pass.spec()["nodeMaintenanceWindow"];
  const bool waits = window["inProgress"].is_true() && window["reusePVC"] != false;
  keep_budget(pass, fmt::format("{}-primary", pass.cluster.name()), "primary", waits && pass.wanted() == 1 ? 0 : 1);
  keep_budget(pass, pass.cluster.name(), "replica", waits ? 0 : static_cast<int64_t>(pass.wanted()) - 2);
}

void keep_account(ClusterPass& pass) {
  const Object& cluster = pass.cluster;
  if (const Value chosen = pass.spec()["serviceAccountName"]; !chosen.empty()) {
    if (!get_if_readable(pass.view, kServiceAccount, cluster, chosen.str()))
      pass.note_trouble(fmt::format("ServiceAccount {} does not exist", chosen.str()));
    return;
  }
  Value pull_secrets = cluster.at("/spec/imagePullSecrets");
  if (const auto pull = copy_pull_secret(pass.view, cluster)) {
    pass.keep(*pull);
    pull_secrets = concatenated(Value::array({Value::object({{"name", pull->key().name()}})}), pull_secrets);
  }
  // People make the account beforehand to give it a cloud identity. It then stays theirs.
  const Object account = pass.view.get(kServiceAccount, cluster.ns(), cluster.name());
  Change change =
      !account || may_keep(account, cluster) ? ensure_owned(pass.view, cluster, account) : Change::edit(account);
  const Value metadata = pass.spec().at("/serviceAccountTemplate/metadata");
  add_labels(change, metadata["labels"]);
  add_annotations(change, metadata["annotations"]);
  list_pull_secrets(change, pull_secrets);
  pass.keep(change);
}

// The instances may still run by an earlier spec while this one is refused, so the Role then loses no name.
Value readable_names(const ClusterPass& pass, const Object& role, const Kind& kind, Value names) {
  for (const Value& rule : (pass.refused() ? role.at("/rules") : Value()).items()) {
    if (!rule["resources"].contains(kind.resource)) continue;
    for (const Value& name : rule["resourceNames"].items()) names = including(names, name);
  }
  return sorted(names);
}

void keep_access(ClusterPass& pass) {
  const Object& cluster = pass.cluster;
  keep_account(pass);
  const Object role = pass.view.get(kRole, cluster.ns(), cluster.name());
  keep_owned(pass, kRole, cluster.name(), [&](Change& change) {
    change.set("/rules",
               instance_rules(cluster.name(),
                              readable_names(pass, role, kConfigMap,
                                             including(custom_query_names(cluster, kConfigMap), cluster.name())),
                              readable_names(pass, role, kSecret, readable_secret_names(pass.view, cluster))));
  });
  // Without the right to bind, the API server refuses a binding whose Role it cannot find.
  if (is_owned(role, cluster)) {
    keep_owned(pass, kRoleBinding, cluster.name(), [&](Change& binding) {
      bind_role(binding, cluster, pass.spec()["serviceAccountName"].or_else(cluster.name()));
    });
  }
}

// The primary holds the one and writes the other, so their content is never ours to write.
void keep_lease_and_quorum(ClusterPass& pass) {
  // By label first: a watch that is shared by name would fetch the Lease at every renewal.
  if (!named(pass.view.list(kLease, pass.cluster.ns(), cluster_selector(pass.cluster.name())), pass.cluster.name())) {
    const Object lease = pass.view.get(kLease, pass.cluster.ns(), pass.cluster.name());
    if (!lease) pass.keep(ensure_owned(pass.view, pass.cluster, lease).label(kManagedByLabel, {}));
  }
  // A primary that misses it reloads nothing, not even a renewed certificate. A stale one would mislead an election.
  const Object quorum = get_if_readable(pass.view, kFailoverQuorum, pass.cluster, pass.cluster.name());
  if (!pass.cluster.at(kUsesFailoverQuorum).is_true()) {
    if (!pass.refused()) remove_if_owned(pass, quorum);
  } else if (!quorum) {
    pass.keep(ensure_owned(pass.view, pass.cluster, quorum).label(kManagedByLabel, {}));
  }
}

}  // namespace

void keep_supporting_objects(ClusterPass& pass) {
  keep_budgets(pass);
  keep_access(pass);
  keep_lease_and_quorum(pass);
}

}  // namespace reckon::postgres
