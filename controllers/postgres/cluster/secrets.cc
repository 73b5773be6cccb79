// A Cluster's certificates and passwords, and what its status says of them.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/protocol/settings.h"
#include "reckon/certificates.h"
#include "reckon/text.h"

namespace reckon::postgres {
namespace {

using Usage = CertificateSpec::Usage;

std::string name_with(const ClusterPass& pass, std::string_view suffix) {
  return fmt::format("{}-{}", pass.cluster.name(), suffix);
}

Object secret_named(const ClusterPass& pass, std::string_view name) {
  return pass.view.get(kSecret, pass.cluster.ns(), name);
}

// The instance manager does not watch Secrets: a change here is what makes it read one again.
void report_version(ClusterPass& pass, std::string_view field, const Object& secret) {
  pass.status.set(fmt::format("/status/secretsResourceVersion/{}", field), secret.at("/metadata/resourceVersion"));
}

std::vector<std::string> server_names(const ClusterPass& pass) {
  std::vector<std::string> names;
  for (const std::string_view suffix : {"rw", "r", "ro"}) {
    names.push_back(name_with(pass, suffix));
    names.push_back(fmt::format("{}.{}", names.back(), pass.cluster.ns()));
    names.push_back(names.back() + ".svc");
    names.push_back(fmt::format("{}.{}", names.back(), setting(pass.view, kClusterDomain).str()));
  }
  if (!pass.refused()) return names;
  // Clients may verify a name that a refused field added.
  for (const char* section : {"status", "spec"}) {
    for (const Value& name : pass.cluster.at(fmt::format("/{}/certificates/serverAltDNSNames", section)).items()) {
      if (std::ranges::count(names, name.str()) == 0) names.emplace_back(name.str());
    }
  }
  return names;
}

// As Go prints a time.
std::string expiry_text(Time time) {
  std::string text = format_time(time);
  std::ranges::replace(text, 'T', ' ');
  return text.replace(text.size() - 1, 1, " +0000 UTC");
}

// Returns the Secret as it is stored. The spec's purpose is its name.
Object keep_certificate_secret(ClusterPass& pass, const CertificateSpec& spec, const Object& ca,
                               const Value& labels = {}) {
  const bool is_ca = spec.usage == Usage::kCa;
  Object secret = secret_named(pass, spec.purpose);
  if (!is_ca && !ca) return secret;  // Only a stored CA signs.
  const std::string_view prefix = is_ca ? "ca" : "tls";
  const KeptCertificate kept = keep_certificate(pass.view, spec, key_pair_in(secret, prefix), key_pair_in(ca, "ca"));
  const bool foreign = secret && !is_owned(secret, pass.cluster);
  if (!kept.error.empty() || (foreign && kept.other_ca)) {
    pass.note_trouble(fmt::format("Secret {}: {}", spec.purpose,
                                  kept.error.empty() ? "it is someone else's, from another CA" : kept.error));
    return secret;
  }
  Change change = Change::ensure(secret);
  if (!secret) change.owned_by(pass.cluster).set("/type", is_ca ? "Opaque" : "kubernetes.io/tls");
  if (!foreign) add_labels(change.label(kManagedByLabel, kManagedBy), labels);
  store_key_pair(change, prefix, kept.pair);
  pass.keep(change, secret);
  pass.plan.wake_at(kept.renew_at);
  if (change.settled()) {
    pass.status.set(fmt::format("/status/certificates/expirations/{}", spec.purpose), expiry_text(kept.expires));
  }
  return secret;
}

// Under a refused spec the instances keep the Secrets that they have, and one that a user chose is the user's to renew.
Object keep_loaded_secret(ClusterPass& pass, std::string_view field, const CertificateSpec& spec, const Object& ca) {
  if (pass.refused()) {
    const std::string_view suffix = std::string_view(spec.purpose).substr(pass.cluster.name().size() + 1);
    const std::string name = certificate_secret_name(pass.cluster, field, suffix);
    if (name != spec.purpose || pass.cluster.at("/spec/certificates")[field] == name)
      return get_if_readable(pass.view, kSecret, pass.cluster, name);
  }
  return keep_certificate_secret(pass, spec, ca);
}

bool has_pooler(const ClusterPass& pass) {
  return std::ranges::any_of(pass.view.list_if_served(kPooler, pass.cluster.ns()), [&](const Object& pooler) {
    return pooler.at("/spec/cluster/name") == pass.cluster.name();
  });
}

void keep_certificates(ClusterPass& pass) {
  const Value uid = pass.cluster.uid();
  const auto client = [&](std::string_view suffix, const char* user) {
    return CertificateSpec{uid, name_with(pass, suffix), Usage::kClient, user};
  };
  const std::vector<std::string> names = server_names(pass);
  const CertificateSpec authority{uid, name_with(pass, "ca"), Usage::kCa, std::string(pass.cluster.name()),
                                  std::string(pass.cluster.ns())};
  const Object ca = keep_loaded_secret(pass, "serverCASecret", authority, {});
  const bool one_ca = !pass.refused() || certificate_secret_name(pass.cluster, "clientCASecret", "ca") == ca.name();
  const Object client_ca = one_ca ? ca : keep_loaded_secret(pass, "clientCASecret", authority, {});
  const Object server = keep_loaded_secret(pass, "serverTLSSecret",
                                           {uid, name_with(pass, "server"), Usage::kServer, names[0], {}, names}, ca);
  const Object replication =
      keep_loaded_secret(pass, "replicationTLSSecret", client("replication", "streaming_replica"), client_ca);

  // It is kept renewed after the last Pooler has gone, for as long as it exists.
  const CertificateSpec pooler = client("pooler", "cnpg_pooler_pgbouncer");
  const bool pooled = has_pooler(pass);
  if (pooled || secret_named(pass, pooler.purpose))
    keep_certificate_secret(pass, pooler, client_ca, Value::object({{kReloadLabel, "true"}}));
  pass.status.set("/status/poolerIntegrations/pgBouncerIntegration/secrets",
                  pooled ? Value::array({pooler.purpose}) : Value());

  pass.status.set("/status/certificates/serverCASecret", ca.name())
      .set("/status/certificates/clientCASecret", client_ca.name())
      .set("/status/certificates/serverTLSSecret", server.name())
      .set("/status/certificates/replicationTLSSecret", replication.name())
      .set("/status/certificates/serverAltDNSNames", Value::array(std::vector<Value>(names.begin(), names.end())));
  report_version(pass, "serverCaSecretVersion", ca);
  report_version(pass, "clientCaSecretVersion", client_ca);
  report_version(pass, "serverSecretVersion", server);
  report_version(pass, "replicationSecretVersion", replication);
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
  pass.keep(change, secret);
}

void keep_logins(ClusterPass& pass) {
  const Value method = bootstrap_method(pass.cluster);
  const bool ours = method.at("/secret/name").empty();
  const std::string name = app_secret_name(pass.cluster);
  const Object app = ours ? secret_named(pass, name) : get_if_readable(pass.view, kSecret, pass.cluster, name);
  // Some refused specs, such as a replica cluster's, have no such Secret on purpose.
  if (ours && !pass.refused()) keep_login(pass, app, {"app", method["owner"].str(), method["database"].str()});
  report_version(pass, "applicationSecretVersion", app);

  const bool access = pass.cluster.at("/spec/enableSuperuserAccess").is_true();
  const std::string_view chosen = pass.cluster.str("/spec/superuserSecret/name");
  const Object generated = secret_named(pass, name_with(pass, "superuser"));
  if (access && chosen.empty()) keep_login(pass, generated, {"superuser", "postgres", "*"});
  if (!access && generated.name() != chosen && is_owned(generated, pass.cluster))
    pass.keep(Change::remove(generated), generated);
  report_version(pass, "superuserSecretVersion",
                 !access          ? Object()
                 : chosen.empty() ? generated
                                  : get_if_readable(pass.view, kSecret, pass.cluster, chosen));
}

}  // namespace

void keep_secrets(ClusterPass& pass) {
  keep_certificates(pass);
  keep_logins(pass);
}

}  // namespace reckon::postgres
