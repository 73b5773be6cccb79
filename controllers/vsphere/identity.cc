// Claims on Secrets, and the reducer of VSphereClusterIdentity.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/vsphere/kinds.h"
#include "controllers/vsphere/status.h"
#include "controllers/vsphere/vsphere.h"

namespace reckon::vsphere {
namespace {

constexpr std::string_view kIdentityFinalizer = "vsphereclusteridentity/infrastructure.cluster.x-k8s.io";
constexpr std::string_view kSecretFinalizer = "vspherecluster/infrastructure.cluster.x-k8s.io";
constexpr std::string_view kOldSecretFinalizer = "identity/infrastructure.cluster.x-k8s.io";
constexpr std::string_view kClaimedLabel = "reckon/vsphere-claimed";
constexpr std::string_view kWatchedNamespaces = "WATCH_NAMESPACE";
constexpr std::string_view kOwners = "/metadata/ownerReferences";

bool is_claim(const Value& owner) {
  const std::string_view kind = owner["kind"].str();
  return group_of(owner["apiVersion"].str()) == group_of(kIdentity.api_version) &&
         (kind == kVSphereCluster.kind || kind == kIdentity.kind);
}

// Waits for a source that is being listed, but not for one that fails.
Attempt<Object> known_or_failed(const View& view, const Kind& kind, std::string_view ns, std::string_view name) {
  Attempt<Object> attempt = view.try_get(kind, ns, name);
  if (!attempt.known() && !attempt.failed()) view.get(kind, ns, name);
  return attempt;
}

Change unclaimed(const Object& secret) {
  return Change::edit(secret).remove_finalizer(kSecretFinalizer).remove_finalizer(kOldSecretFinalizer);
}

// By name, since a new object of that name takes the claim over. An owner that cannot be read may need it.
bool may_need(const View& view, const Value& owner, const Object& secret) {
  const bool is_identity = owner["kind"].str() == kIdentity.kind;
  const Attempt<Object> found = is_identity ? view.try_get(kIdentity, "", owner["name"].str())
                                            : view.try_get(kVSphereCluster, secret.ns(), owner["name"].str());
  if (!found.known()) return found.reason.str() != kNotServed;
  return (is_identity ? found.value.str("/spec/secretName") : own_secret_name(found.value)) == secret.name();
}

Value namespaces_with_claims(const View& view) {
  const Value watched = view.setting(kWatchedNamespaces);
  const Value home = view.setting(kPodNamespace);
  if (watched.empty()) return Value::array({""});
  return watched.contains(home) ? watched : watched.appended(home);
}

}  // namespace

Needed need(const View& view, const Kind& kind, std::string_view ns, std::string_view name) {
  const Attempt<Object> attempt = known_or_failed(view, kind, ns, name);
  if (attempt.value) return {attempt.value, {}};
  if (name.empty()) return {{}, fmt::format("no {} is named", kind.kind)};
  const std::string what = Key(kind, ns, name).to_string();
  return {{}, attempt.failed() ? fmt::format("cannot read {}: {}", what, attempt.message.str()) : what + " not found"};
}

std::string rival_claim(const Object& secret, const Object& claimant) {
  for (const Value& owner : secret.at(kOwners).items()) {
    if (is_claim(owner) && (owner["kind"].str() != claimant.key().kind() || owner["name"].str() != claimant.name()))
      return fmt::format("{} belongs to {} {}", secret.key().to_string(), owner["kind"].str(), owner["name"].str());
  }
  return {};
}

std::string_view own_secret_name(const Object& cluster) {
  return cluster.str("/spec/identityRef/kind") == kSecret.kind ? cluster.str("/spec/identityRef/name") : "";
}

Change claim(const Object& secret, const Object& claimant) {
  Change change = Change::edit(secret).owned_by(claimant, Ownership::kPlain).add_finalizer(kSecretFinalizer);
  // The label is never worth a write of its own, so taking over from CAPV changes nothing.
  return change.settled() ? change : change.label(kClaimedLabel, "true");
}

Plan release(const View& view, const Object& claimant, std::string_view finalizer, std::string_view secret_namespace,
             std::string_view secret_name) {
  Plan plan;
  const Object secret = view.get(kSecret, secret_namespace, secret_name);
  const Value owners = secret.at(kOwners);
  const auto is_ours = [&](const Value& owner) { return is_claim(owner) && owner["uid"] == claimant.uid(); };
  if (std::ranges::any_of(owners.children(), is_ours) && rival_claim(secret, claimant).empty()) {
    plan.then(unclaimed(secret));
    plan.then(Change::remove(secret));
  }
  return plan.then(Change::edit(claimant).remove_finalizer(finalizer));
}

Plan reduce_claims(const View& view, const Key& /*key*/) {
  Plan plan;
  for (const Value& ns : namespaces_with_claims(view).items()) {
    const Attempt<std::vector<Object>> claimed = view.try_list(kSecret, ns.str(), kClaimedLabel);
    for (const Object& secret : claimed.value) {
      if (!secret.deleting()) continue;
      const Value owners = secret.at(kOwners);
      const auto holds = [&](const Value& owner) { return is_claim(owner) && may_need(view, owner, secret); };
      if (std::ranges::none_of(owners.children(), holds)) plan.also(unclaimed(secret));
    }
  }
  return plan;
}

Plan reduce_identity(const View& view, const Key& /*key*/) {
  const Object identity = view.self();
  Status status(view, identity);
  if (const std::string why = why_paused(identity); !why.empty())
    return Plan().report(status.paused(why)).waiting("the end of its pause");
  const Value ns = view.setting(kPodNamespace);
  const std::string_view secret_name = identity.str("/spec/secretName");
  if (identity.deleting())
    return release(view, identity, kIdentityFinalizer, ns.str(), secret_name).report(status.deleting());
  if (!identity.has_finalizer(kIdentityFinalizer))
    return Plan().then(Change::edit(identity).add_finalizer(kIdentityFinalizer));

  const auto [secret, problem] = need(view, kSecret, ns.str(), secret_name);
  if (!secret) return Plan().report(status.unavailable(kSecretNotAvailable, problem)).waiting(problem);
  if (const std::string rival = rival_claim(secret, identity); !rival.empty())
    return Plan().report(status.outclaimed(rival)).waiting(rival);

  const Change claimed = claim(secret, identity);
  Plan plan = Plan().then(claimed);
  if (const auto refusal = claimed.refusal())
    return plan.report(status.unavailable(kClaimRefused, *refusal)).waiting(*refusal);
  return plan.then(status.claimed());
}

}  // namespace reckon::vsphere
