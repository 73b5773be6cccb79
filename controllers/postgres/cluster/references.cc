#include "controllers/postgres/cluster/references.h"

#include <fmt/core.h>

#include <utility>

#include "controllers/postgres/cluster/origin.h"
#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/lists.h"

namespace reckon::postgres {
namespace {

constexpr std::string_view kStoreSecrets[] = {"/s3Credentials/accessKeyId",
                                              "/s3Credentials/secretAccessKey",
                                              "/s3Credentials/region",
                                              "/s3Credentials/sessionToken",
                                              "/azureCredentials/connectionString",
                                              "/azureCredentials/storageAccount",
                                              "/azureCredentials/storageKey",
                                              "/azureCredentials/storageSasToken",
                                              "/googleCredentials/applicationCredentials",
                                              "/endpointCA"};

Value with_store_secrets(Value names, const Value& store) {
  for (const std::string_view pointer : kStoreSecrets) names = including(names, store.at(pointer)["name"]);
  return names;
}

Value password_secret_of(const Value& role) {
  return role["disablePassword"].is_true() ? Value() : role.at("/passwordSecret/name");
}

}  // namespace

Object get_if_readable(const View& view, const Kind& kind, const Object& user, std::string_view name) {
  const Attempt<Object> attempt = view.try_get(kind, user.ns(), name);
  return attempt.failed() ? attempt.value : view.get(kind, user.ns(), name);
}

std::string wanted_certificate_secret(const Object& cluster, std::string_view field, std::string_view suffix) {
  return std::string(
      cluster.at("/spec/certificates")[field].or_else(fmt::format("{}-{}", cluster.name(), suffix)).str());
}

std::string certificate_secret_name(const Object& cluster, std::string_view field, std::string_view suffix) {
  const Value name = cluster.at(fmt::format("/status/certificates/{}", field));
  return name.empty() ? wanted_certificate_secret(cluster, field, suffix) : std::string(name.str());
}

Value custom_query_names(const Object& cluster, const Kind& kind) {
  Value names;
  for (const Value& reference : cluster.at(fmt::format("/spec/monitoring/customQueries{}", kind.kind)).items())
    names = including(names, reference["name"]);
  return names;
}

Value role_secret_names(const Object& cluster) {
  Value names;
  for (const Value& role : cluster.at("/spec/managed/roles").items())
    names = including(names, password_secret_of(role));
  return names;
}

Value external_cluster_secret_names(const Object& cluster) {
  Value names;
  for (const Value& external : cluster.at("/spec/externalClusters").items()) {
    for (const std::string_view field : {"password", "sslCert", "sslKey", "sslRootCert"})
      names = including(names, external[field]["name"]);
  }
  return names;
}

Value readable_secret_names(const View& view, const Object& cluster) {
  const Value spec = cluster.at("/spec");
  Value names;
  const auto add = [&](const Value& more) {
    for (const Value& name : more.items()) names = including(names, name);
  };
  add(Value::array({app_secret_name(cluster),
                    spec.at("/superuserSecret/name").or_else(fmt::format("{}-superuser", cluster.name())),
                    spec.at("/postgresql/ldap/bindSearchAuth/bindPassword/name")}));
  for (const auto& [field, suffix] : {std::pair("serverCASecret", "ca"),
                                      {"clientCASecret", "ca"},
                                      {"serverTLSSecret", "server"},
                                      {"replicationTLSSecret", "replication"}})
    add(Value::array(
        {wanted_certificate_secret(cluster, field, suffix), certificate_secret_name(cluster, field, suffix)}));
  add(custom_query_names(cluster, kSecret));
  add(role_secret_names(cluster));
  add(external_cluster_secret_names(cluster));
  for (const Object& role : view.list_if_served(kDatabaseRole, cluster.ns())) {
    if (role.at("/spec/cluster/name") == cluster.name()) names = including(names, password_secret_of(role.at("/spec")));
  }
  for (const Value& external : spec["externalClusters"].items())
    names = with_store_secrets(names, external["barmanObjectStore"]);
  names = with_store_secrets(names, spec.at("/backup/barmanObjectStore"));
  // The Job gets the Backup's CA from a volume.
  return sorted(with_store_secrets(names, origin_backup(view, cluster).at("/status").without("/endpointCA")));
}

}  // namespace reckon::postgres
