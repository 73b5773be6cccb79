// A Cluster's passwords, and what its status says of them.
#include <fmt/core.h>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/cluster/versions.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/settings.h"
#include "controllers/postgres/protocol/spec.h"
#include "reckon/certificates.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

std::string name_with(const ClusterPass& pass, std::string_view suffix) {
  return fmt::format("{}-{}", pass.cluster.name(), suffix);
}

struct Login {
  std::string_view type;
  std::string_view user;
  std::string_view database;
};

std::string pgpass_field(std::string_view text) {
  std::string field;
  for (const char c : text) field.append(c == ':' || c == '\\' ? 1 : 0, '\\') += c;
  return field;
}

Value login_data(const ClusterPass& pass, const Login& login, std::string_view password) {
  const std::string service = name_with(pass, "rw");
  const std::string host = fmt::format("{}.{}", service, pass.cluster.ns());
  const std::string full_host = fmt::format("{}.svc.{}", host, setting(pass.view, kClusterDomain).str());
  const std::string user = percent_encode(login.user);
  const std::string database = percent_encode(login.database, "-._~*");
  const auto uri = [&](std::string_view at) {
    return fmt::format("postgresql://{}:{}@{}:5432/{}", user, password, at, database);
  };
  const auto jdbc = [&](std::string_view at) {
    return fmt::format("jdbc:postgresql://{}:5432/{}?password={}&user={}", at, database, password, user);
  };
  const std::string pgpass =
      fmt::format("{}:5432:{}:{}:{}\n", service, pgpass_field(login.database), pgpass_field(login.user), password);
  return Value::object({{"username", base64_encode(login.user)},
                        {"user", base64_encode(login.user)},
                        {"password", base64_encode(password)},
                        {"dbname", base64_encode(login.database)},
                        {"host", base64_encode(service)},
                        {"port", base64_encode("5432")},
                        {"pgpass", base64_encode(pgpass)},
                        {"uri", base64_encode(uri(host))},
                        {"jdbc-uri", base64_encode(jdbc(host))},
                        {"fqdn-uri", base64_encode(uri(full_host))},
                        {"fqdn-jdbc-uri", base64_encode(jdbc(full_host))}});
}

// Its data is made once and never read again.
void keep_login(ClusterPass& pass, const Object& secret, const Login& login) {
  if (secret && !is_owned(secret, pass.cluster)) return;
  Change change =
      ensure_owned(pass.view, pass.cluster, secret).label(kReloadLabel, "true").label("cnpg.io/userType", login.type);
  if (!secret) {
    const Value made = random_password(pass.view, pass.cluster.uid(), secret.name());
    const std::string password = base64_decode(made.str()).value_or("");
    if (password.empty()) return pass.note_trouble(fmt::format("cannot make a password for Secret {}", secret.name()));
    change.set("/type", "kubernetes.io/basic-auth").set("/data", login_data(pass, login, password));
  }
  pass.keep(change);
}

// A replica cluster takes its users from its source, and the import of a whole server brings its own.
bool has_application(const ClusterPass& pass, const Value& method) {
  const bool follows =
      is_replica_cluster(pass.spec()["replica"], pass.cluster.name()) && !pass.spec().at("/bootstrap/initdb");
  return !follows && !method["database"].empty() && !method["owner"].empty();
}

}  // namespace

void keep_logins(ClusterPass& pass) {
  const auto secret_named = [&](std::string_view name) { return pass.view.get(kSecret, pass.cluster.ns(), name); };
  const Value method = bootstrap_method(pass.spec());
  const bool ours = method.at("/secret/name").empty();
  const std::string name = app_secret_name(pass.cluster);
  const Object app = ours ? secret_named(name) : get_if_readable(pass.view, kSecret, pass.cluster, name);
  if (ours && !pass.refused() && has_application(pass, method))
    keep_login(pass, app, {"app", method["owner"].str(), method["database"].str()});
  report_secret_version(pass, "applicationSecretVersion", app);

  const bool access = pass.cluster.at("/spec/enableSuperuserAccess").is_true();
  const std::string_view chosen = pass.cluster.str("/spec/superuserSecret/name");
  const Object generated = secret_named(name_with(pass, "superuser"));
  if (access && chosen.empty()) keep_login(pass, generated, {"superuser", "postgres", "*"});
  if (!access && generated.name() != chosen) remove_if_owned(pass, generated);
  report_secret_version(pass, "superuserSecretVersion",
                        !access          ? Object()
                        : chosen.empty() ? generated
                                         : get_if_readable(pass.view, kSecret, pass.cluster, chosen));
  report_versions(pass, kSecret, role_secret_names(pass.cluster),
                  "/status/secretsResourceVersion/managedRoleSecretVersion");
  report_versions(pass, kSecret, external_cluster_secret_names(pass.cluster),
                  "/status/secretsResourceVersion/externalClusterSecretVersion");
}

}  // namespace reckon::postgres
