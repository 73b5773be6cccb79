#include "controllers/postgres/pooler/pod_spec.h"

#include <utility>

#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/comparable.h"
#include "controllers/postgres/lists.h"
#include "controllers/postgres/metadata.h"

namespace reckon::postgres {
namespace {

Value with_item_in(const Value& object, std::string_view list, const Value& item) {
  return object.with_member(list, with_named(object[list], item));
}

Value pgbouncer_container(const Object& pooler, Value container, const Value& image) {
  const auto fill = [&](std::string_view field, const Value& fallback) {
    container = container.with_member(field, container[field].or_else(fallback));
  };
  fill("name", "pgbouncer");
  fill("image", image);
  fill("command", Value::array({"/controller/manager", "pgbouncer", "run"}));
  fill("readinessProbe", Value::object({{"tcpSocket", Value::object({{"port", kPoolerPort}})}, {"timeoutSeconds", 5}}));
  container = with_item_in(container, "ports", container_port("pgbouncer", kPoolerPort));
  container = with_item_in(container, "ports", container_port("metrics", 9127));
  container = with_item_in(container, "env", env_variable("NAMESPACE", pooler.ns()));
  container = with_item_in(container, "env", env_variable("POOLER_NAME", pooler.name()));
  for (const auto& [name, value] : {std::pair("PGUSER", "pgbouncer"),
                                    {"PGDATABASE", "pgbouncer"},
                                    {"PGHOST", "/controller/run"},
                                    {"PSQL_HISTORY", "/controller/tmp/.psql_history"}}) {
    if (!item_named(container["env"], name)) container = with_item_in(container, "env", env_variable(name, value));
  }
  return with_item_in(
      container, "env",
      env_variable("METRICS_PORT_TLS", pooler.at("/spec").at("/monitoring/tls/enabled").is_true() ? "true" : "false"));
}

}  // namespace

Value pooler_pod_spec(const View& view, const Object& pooler, const Object& cluster, const Value& image) {
  const Value wishes = pooler.at("/spec");
  const Value cluster_spec = cluster.at("/spec");
  const auto secured = [&](const Value& container) {
    return with_item_in(container, "volumeMounts", volume_mount("scratch-data", "/controller"))
        .with_member("securityContext", container_security(view, cluster_spec));
  };
  const auto secret_volume = [&](std::string_view name, std::string_view field, std::string_view suffix) {
    return Value::object({{"name", name}})
        .with("/secret/secretName", wanted_certificate_secret(cluster, field, suffix));
  };
  Value spec = wishes.at("/template/spec");
  const Value bootstrap = merged(item_named(spec["initContainers"], kBootstrapContainer), bootstrap_container(view));
  spec =
      with_item_in(spec, "initContainers",
                   secured(bootstrap.with_member(
                       "resources", comparable(bootstrap["resources"]) ? bootstrap["resources"] : spec["resources"])));
  spec = with_item_in(spec, "containers",
                      secured(pgbouncer_container(pooler, item_named(spec["containers"], "pgbouncer"), image)));
  spec = with_item_in(spec, "volumes", secret_volume("ca", "serverCASecret", "ca"));
  spec = with_item_in(spec, "volumes", secret_volume("server-tls", "serverTLSSecret", "server"));
  spec = with_item_in(spec, "volumes", Value::object({{"name", "scratch-data"}, {"emptyDir", Value::object()}}));
  return spec.with_member("serviceAccountName", wishes["serviceAccountName"].or_else(pooler.name()))
      .with_member("securityContext", pod_security(view, cluster_spec, 998, 996));
}

}  // namespace reckon::postgres
