#include "controllers/postgres/dependents.h"

#include <fmt/core.h>

#include "controllers/postgres/cluster/references.h"
#include "controllers/postgres/metadata.h"
#include "reckon/certificates.h"

namespace reckon::postgres {
namespace {

constexpr const char* kPasswordCondition = "PasswordSecretChange";

Object cluster_of(const View& view, const Object& self) {
  return view.get_if_served(kCluster, self.ns(), self.str("/spec/cluster/name"));
}

// Without its Cluster, no instance manager is left to remove the finalizer. A new Cluster of that name applies it
// again.
Plan release(const View& view, std::string_view finalizer) {
  const Object self = view.self();
  if (!self.has_finalizer(finalizer) && !self.at("/status/applied").is_true()) return {};
  if (const Object cluster = cluster_of(view, self); cluster && !cluster.deleting()) return {};
  return Plan()
      .then(Change::edit(self)
                .set("/status/applied", false)
                .set("/status/observedGeneration", {})
                .set("/status/message", "its Cluster has been deleted"))
      .then(Change::edit(self).remove_finalizer(finalizer));
}

// Returns status.clientCertificate.
Value keep_client_certificate(const View& view, const Object& self, Plan& plan) {
  const Value wish = self.at("/spec/clientCertificate");
  Value before = self.at("/status/clientCertificate");
  if (!wish && !before) return {};
  const auto say = [](const std::string& why) { return Value::object({{"message", why}}); };
  const Object secret = view.get(kSecret, self.ns(), fmt::format("{}-client-cert", self.name()));
  if (!wish || wish["enabled"] == false) {
    if (is_owned(secret, self)) plan.then(Change::remove(secret));
    return {};
  }
  if (secret && !is_owned(secret, self))
    return say(fmt::format("Secret {} exists and does not belong to this DatabaseRole", secret.name()));
  const Object cluster = cluster_of(view, self);
  const Object ca =
      cluster ? view.get(kSecret, self.ns(), certificate_secret_name(cluster, "clientCASecret", "ca")) : Object();
  if (!ca) return before;
  const KeyPair signer = key_pair_in(ca, "ca");
  if (!signer.key) return say(fmt::format("Secret {} has no ca.key, so issue the certificate yourself", ca.name()));
  const KeptCertificate kept = keep_certificate(
      view,
      {self.uid(), std::string(secret.name()), CertificateSpec::Usage::kClient, std::string(self.str("/spec/name"))},
      key_pair_in(secret, "tls"), signer);
  if (!kept.error.empty()) return say(kept.error);
  Change change =
      secret
          ? Change::edit(secret)
          : Change::ensure(secret).owned_by(self).label(kManagedByLabel, kManagedBy).set("/type", "kubernetes.io/tls");
  store_key_pair(change, "tls", kept.pair);
  plan.then(change).wake_at(kept.renew_at);
  return Value::object({{"expiration", format_time(kept.expires)}});
}

}  // namespace

Plan reduce_database(const View& view, const Key& key) {
  return release(view, fmt::format("cnpg.io/delete{}", key.kind()));
}

Plan reduce_database_role(const View& view, const Key& /*key*/) {
  const Object self = view.self();
  Plan plan = release(view, "cnpg.io/deleteRole");
  if (self.deleting()) return plan;
  Change status = Change::edit(self).set("/status/clientCertificate", keep_client_certificate(view, self, plan));
  // The instance manager does not watch Secrets: this is what makes it set a new password.
  const Value name = self.at("/spec/passwordSecret/name");
  const Value version = get_if_readable(view, kSecret, self, name.str()).at("/metadata/resourceVersion");
  if (name.empty()) status.remove_condition(kPasswordCondition);
  if (version)
    status.set_condition({kPasswordCondition, "True", "ChangeDetected", {}, std::string(version.str())},
                         ConditionStyle::kKubernetes);
  return plan.report(status);
}

}  // namespace reckon::postgres
