// A Cluster's certificates, and what its status says of them.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/cluster/versions.h"
#include "controllers/postgres/metadata.h"
#include "controllers/postgres/pooler/pooler.h"
#include "controllers/postgres/protocol/settings.h"
#include "reckon/certificates.h"
#include "reckon/pointer.h"

namespace reckon::postgres {
namespace {

using Usage = CertificateSpec::Usage;

std::string name_with(const ClusterPass& pass, std::string_view suffix) {
  return fmt::format("{}-{}", pass.cluster.name(), suffix);
}

std::vector<std::string> server_names(const ClusterPass& pass) {
  const Value managed = pass.spec().at("/managed/services");
  Value services;
  for (const std::string_view suffix : {"rw", "r", "ro"}) {
    if (!managed["disabledDefaultServices"].contains(suffix)) services = services.appended(name_with(pass, suffix));
  }
  for (const Value& service : managed["additional"].items())
    services = services.appended(service.at("/serviceTemplate/metadata/name"));
  std::vector<std::string> names;
  for (const Value& service : services.items()) {
    names.emplace_back(service.str());
    names.push_back(fmt::format("{}.{}", names.back(), pass.cluster.ns()));
    names.push_back(names.back() + ".svc");
    names.push_back(fmt::format("{}.{}", names.back(), setting(pass.view, kClusterDomain).str()));
  }
  for (const Value& name : pass.spec().at("/certificates/serverAltDNSNames").items()) names.emplace_back(name.str());
  return names;
}

// As Go prints a time.
std::string expiry_text(Time time) {
  std::string text = format_time(time);
  std::ranges::replace(text, 'T', ' ');
  return text.replace(text.size() - 1, 1, " +0000 UTC");
}

void report_expiry(ClusterPass& pass, const Object& secret, Time time) {
  pass.status.set(pointer_to("/status/certificates/expirations", secret.name()), expiry_text(time));
}

// Returns the Secret as it is stored. The spec's purpose is its name.
Object keep_certificate_secret(ClusterPass& pass, const CertificateSpec& spec, const Object& ca,
                               const Value& labels = {}) {
  const bool is_ca = spec.usage == Usage::kCa;
  Object secret = pass.view.get(kSecret, pass.cluster.ns(), spec.purpose);
  if (!is_ca && !ca) return secret;  // Only a stored CA signs.
  if (!is_ca && !key_pair_in(ca, "ca").key) {
    pass.note_trouble(fmt::format("Secret {} cannot be signed, since {} has no ca.key", spec.purpose, ca.name()));
    return secret;
  }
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
  pass.keep(change);
  pass.plan.wake_at(kept.renew_at);
  if (change.settled()) report_expiry(pass, secret, kept.expires);
  return secret;
}

// A user's own Secret is the user's to renew. Returns what is wrong with it, or "".
std::string check_own_secret(ClusterPass& pass, const Object& secret, bool is_ca) {
  if (!secret) return "it does not exist";
  const KeyPair pair = key_pair_in(secret, is_ca ? "ca" : "tls");
  if (!pair.certificate || (!is_ca && !pair.key)) return is_ca ? "it has no ca.crt" : "it lacks tls.crt or tls.key";
  const Value facts = pass.view.ask(question(kInspectCertificate, Value::object(),
                                             Value::object({{"certificate", pair.certificate}, {"key", pair.key}})));
  if (facts["error"]) return std::string(facts["error"].str());
  if (!is_ca && !facts["matchesKey"].is_true()) return "its key does not belong to its certificate";
  report_expiry(pass, secret, parse_time(facts["notAfter"].str()).value_or(0));
  return {};
}

// The instances go on with the Secret that they have until the one in the spec can be used.
Object keep_loaded_secret(ClusterPass& pass, std::string_view field, const CertificateSpec& spec, const Object& ca) {
  const Value chosen = pass.spec()["certificates"][field];
  if (chosen.empty()) return keep_certificate_secret(pass, spec, ca);
  Object secret = get_if_readable(pass.view, kSecret, pass.cluster, chosen.str());
  const std::string problem = check_own_secret(pass, secret, spec.usage == Usage::kCa);
  if (problem.empty()) return secret;
  pass.note_trouble(fmt::format("Secret {} of spec.certificates.{}: {}", chosen.str(), field, problem));
  const Value loaded = pass.cluster.at("/status/certificates")[field].or_else(chosen);
  if (loaded == spec.purpose && loaded != chosen) return keep_certificate_secret(pass, spec, ca);
  return get_if_readable(pass.view, kSecret, pass.cluster, loaded.str());
}

bool has_pooler(const ClusterPass& pass) {
  return std::ranges::any_of(pass.view.list_if_served(kPooler, pass.cluster.ns()), [&](const Object& pooler) {
    return pooler.at("/spec/cluster/name") == pass.cluster.name() && uses_generated_login(pooler.at("/spec/pgbouncer"));
  });
}

}  // namespace

void keep_certificates(ClusterPass& pass) {
  const Value uid = pass.cluster.uid();
  const auto client = [&](std::string_view suffix, const char* user) {
    return CertificateSpec{uid, name_with(pass, suffix), Usage::kClient, user};
  };
  const std::vector<std::string> names = server_names(pass);
  const CertificateSpec authority{uid, name_with(pass, "ca"), Usage::kCa, std::string(pass.cluster.name()),
                                  std::string(pass.cluster.ns())};
  const Object ca = keep_loaded_secret(pass, "serverCASecret", authority, {});
  const bool one_ca = wanted_certificate_secret(pass.cluster, "clientCASecret", "ca") == ca.name();
  const Object client_ca = one_ca ? ca : keep_loaded_secret(pass, "clientCASecret", authority, {});
  const Object server = keep_loaded_secret(
      pass, "serverTLSSecret", {uid, name_with(pass, "server"), Usage::kServer, name_with(pass, "rw"), {}, names}, ca);
  const Object replication =
      keep_loaded_secret(pass, "replicationTLSSecret", client("replication", "streaming_replica"), client_ca);

  // It is kept renewed after the last Pooler has gone, for as long as it exists. One that a user made is left to the
  // user.
  const CertificateSpec pooler = client("pooler", "cnpg_pooler_pgbouncer");
  const Object pooler_secret = pass.view.get(kSecret, pass.cluster.ns(), pooler.purpose);
  const bool generated =
      !pooler_secret || is_owned(pooler_secret, pass.cluster) || pooler_secret.label(kManagedByLabel) == kManagedBy;
  const bool pooled = generated && has_pooler(pass);
  if (pooled || (pooler_secret && generated))
    keep_certificate_secret(pass, pooler, client_ca, Value::object({{kReloadLabel, "true"}}));
  pass.status.set("/status/poolerIntegrations/pgBouncerIntegration/secrets",
                  pooled ? Value::array({pooler.purpose}) : Value());

  pass.status.set("/status/certificates/serverCASecret", ca.name())
      .set("/status/certificates/clientCASecret", client_ca.name())
      .set("/status/certificates/serverTLSSecret", server.name())
      .set("/status/certificates/replicationTLSSecret", replication.name())
      .set("/status/certificates/serverAltDNSNames", Value::array(std::vector<Value>(names.begin(), names.end())));
  report_secret_version(pass, "serverCaSecretVersion", ca);
  report_secret_version(pass, "clientCaSecretVersion", client_ca);
  report_secret_version(pass, "serverSecretVersion", server);
  report_secret_version(pass, "replicationSecretVersion", replication);
  report_secret_version(pass, "barmanEndpointCA",
                        get_if_readable(pass.view, kSecret, pass.cluster,
                                        pass.spec().at("/backup/barmanObjectStore/endpointCA/name").str()));
}

}  // namespace reckon::postgres
