// A Cluster's Services, budgets, rights and Lease, and the size of its volumes.
#include <fmt/core.h>

#include "controllers/postgres/cluster/access.h"
#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/name_list.h"
#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/quantity.h"

namespace reckon::postgres {
namespace {

struct ServiceRow {
  std::string_view suffix;
  std::string_view label;
  std::string_view value;
};

constexpr ServiceRow kServices[] = {
    {"rw", kRoleLabel, "primary"}, {"ro", kRoleLabel, "replica"}, {"r", kPodRoleLabel, "instance"}};

// Keeps the object as `shape` has it, unless a namesake is someone else's.
template <typename Shape>
void keep_owned(ClusterPass& pass, const Kind& kind, std::string_view name, const Shape& shape) {
  const Object object = pass.view.get(kind, pass.cluster.ns(), name);
  if (object && !is_owned(object, pass.cluster)) {
    pass.note_trouble(fmt::format("{} {} exists and does not belong to this Cluster", kind.kind, name));
    return;
  }
  Change change = ensure_owned(pass.view, pass.cluster, object);
  shape(change);
  pass.keep(change, object);
}

Value selector(const ClusterPass& pass, std::string_view label, std::string_view value) {
  return Value::object({{kClusterLabel, pass.cluster.name()}, {label, value}});
}

void keep_services(ClusterPass& pass) {
  const Value port = Value::object({{"name", "postgres"}, {"protocol", "TCP"}, {"port", 5432}, {"targetPort", 5432}});
  for (const ServiceRow& row : kServices) {
    if (pass.cluster.at("/spec/managed/services/disabledDefaultServices").contains(row.suffix)) continue;
    keep_owned(pass, kService, fmt::format("{}-{}", pass.cluster.name(), row.suffix), [&](Change& service) {
      add_labels(service, app_labels(pass.cluster));
      service.set("/spec/type", "ClusterIP")
          .set("/spec/ports", Value::array({port}))
          .set("/spec/selector", selector(pass, row.label, row.value));
    });
  }
}

// None if it would keep no Pod.
void keep_budget(ClusterPass& pass, std::string_view name, std::string_view role, int64_t least) {
  if (least > 0 && pass.cluster.at("/spec/enablePDB") != false) {
    keep_owned(pass, kBudget, name, [&](Change& budget) {
      add_labels(budget, app_labels(pass.cluster));
      budget.set("/spec/minAvailable", least)
          .set("/spec/selector", Value::object({{"matchLabels", selector(pass, kRoleLabel, role)}}));
    });
  } else if (const Object budget = pass.view.get(kBudget, pass.cluster.ns(), name); is_owned(budget, pass.cluster)) {
    pass.keep(Change::remove(budget), budget);
  }
}

// What the instance managers may read of a kind: `names`, and the custom queries. A refused field may need more, such
// as an object store's credentials, so the Role then loses no name.
Value readable_names(const ClusterPass& pass, const Object& role, const Kind& kind, Value names) {
  for (const Value& name : custom_query_names(pass.cluster, kind).items()) names = including(names, name);
  for (const Value& rule : (pass.refused() ? role.at("/rules") : Value()).items()) {
    if (!rule["resources"].contains(kind.resource)) continue;
    for (const Value& name : rule["resourceNames"].items()) names = including(names, name);
  }
  return sorted(names);
}

Value secret_names(const Object& cluster) {
  const auto ours = [&](std::string_view suffix) { return Value(fmt::format("{}-{}", cluster.name(), suffix)); };
  return Value::array({app_secret_name(cluster), ours("ca"), ours("replication"), ours("server"),
                       cluster.at("/spec/superuserSecret/name").or_else(ours("superuser"))});
}

void keep_account(ClusterPass& pass) {
  const Object& cluster = pass.cluster;
  Value pull_secrets = cluster.at("/spec/imagePullSecrets");
  if (const auto pull = copy_pull_secret(pass.view, cluster)) {
    pass.keep(pull->change, pull->secret);
    pull_secrets = pull_secrets.appended(Value::object({{"name", pull->secret.name()}}));
  }
  // People make the account beforehand to give it a cloud identity. It then stays theirs.
  const Object account = pass.view.get(kServiceAccount, cluster.ns(), cluster.name());
  Change change =
      !account || is_owned(account, cluster) ? ensure_owned(pass.view, cluster, account) : Change::edit(account);
  list_pull_secrets(change, pull_secrets);
  pass.keep(change, account);
}

// Pods that upstream made may run under an account that the spec chose.
Value account_in_use(const ClusterPass& pass) {
  const std::string_view own = pass.cluster.name();
  if (!pass.refused()) return own;
  const Value chosen = pass.cluster.at("/spec/serviceAccountName").or_else(own);
  return pass.instances.pods.empty() ? chosen
                                     : pass.instances.pods.front().at("/spec/serviceAccountName").or_else(chosen);
}

void keep_access(ClusterPass& pass) {
  const Object& cluster = pass.cluster;
  const Value account = account_in_use(pass);
  if (account == cluster.name()) keep_account(pass);
  const Object role = pass.view.get(kRole, cluster.ns(), cluster.name());
  keep_owned(pass, kRole, cluster.name(), [&](Change& change) {
    change.set("/rules",
               instance_rules(cluster.name(), readable_names(pass, role, kConfigMap, Value::array({cluster.name()})),
                              readable_names(pass, role, kSecret, secret_names(cluster))));
  });
  // Without the right to bind, the API server refuses a binding whose Role it cannot find.
  if (is_owned(role, cluster)) {
    keep_owned(pass, kRoleBinding, cluster.name(), [&](Change& binding) { bind_role(binding, cluster, account); });
  }
}

// The primary holds the one and writes the other, so their content is never ours to write.
void keep_lease_and_quorum(ClusterPass& pass) {
  const Object lease = pass.view.get(kLease, pass.cluster.ns(), pass.cluster.name());
  if (!lease) pass.keep(ensure_owned(pass.view, pass.cluster, lease).label(kManagedByLabel, {}), lease);
  // A primary that misses it reloads nothing, not even a renewed certificate.
  if (!pass.cluster.at(kUsesFailoverQuorum).is_true()) return;
  const Object quorum = get_if_readable(pass.view, kFailoverQuorum, pass.cluster, pass.cluster.name());
  if (!quorum) pass.keep(ensure_owned(pass.view, pass.cluster, quorum), quorum);
}

void grow_volumes(ClusterPass& pass) {
  constexpr std::string_view kSize = "/spec/resources/requests/storage";
  if (pass.cluster.at("/spec/storage/resizeInUseVolumes") == false) return;
  const Value size = pass.cluster.at("/spec/storage/size");
  for (const Object& volume : pass.instances.volumes) {
    if (parse_quantity(volume.at(kSize)) < parse_quantity(size) && volume.at("/status/phase") == "Bound") {
      pass.keep(Change::edit(volume).set(kSize, size), volume);
    }
  }
}

}  // namespace

void keep_supporting_objects(ClusterPass& pass) {
  keep_services(pass);
  keep_budget(pass, fmt::format("{}-primary", pass.cluster.name()), "primary", 1);
  keep_budget(pass, pass.cluster.name(), "replica", static_cast<int64_t>(pass.wanted()) - 2);
  keep_access(pass);
  keep_lease_and_quorum(pass);
  grow_volumes(pass);
}

}  // namespace reckon::postgres
