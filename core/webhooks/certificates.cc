#include "core/webhooks/certificates.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/certificates.h"
#include "reckon/step.h"
#include "reckon/text.h"

namespace reckon::webhook_pki {
namespace {

using Type = ConfigKey::Type;
using Usage = CertificateSpec::Usage;

constexpr Kind kDeployment{"apps/v1", "Deployment", "deployments"};

struct Configuration {
  Kind kind;
  std::string_view WebhookCertificates::* name;
};

constexpr Configuration kConfigurations[] = {
    {{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations",
      Scope::kCluster, false},
     &WebhookCertificates::mutating_configuration},
    {{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations",
      Scope::kCluster, false},
     &WebhookCertificates::validating_configuration},
};

constexpr ConfigKey kHome{kOperatorNamespace, "", Type::kText, "Namespace of the operator's own Secrets and Service"};
constexpr ConfigKey kDirectory{kCertificateDirectory, "", Type::kText,
                               "Serve webhooks with the certificate files in this folder, and make none",
                               "webhook-cert-dir"};
constexpr ConfigKey kInject{"MANAGE_WEBHOOK_CONFIGURATIONS", "true", Type::kBool,
                            "Write the CA into the webhook configurations"};
constexpr ConfigKey kSuffix{"ENABLE_WEBHOOK_NAMESPACE_SUFFIX", "false", Type::kBool,
                            "The webhook configurations' names end in the operator's namespace"};

// When a CA is replaced, API servers get time to learn the new one, and then replicas to drop the old certificate.
constexpr Duration kTimeToLearnCa = 5 * kSecond;
constexpr Duration kTimeToDropOldCa = 15 * kSecond;

std::string name_of(std::string_view name, const Value& suffix, std::string_view ns) {
  return suffix.is_true() && !name.empty() ? fmt::format("{}-{}", name, ns) : std::string(name);
}

std::string pem_of(const Value& encoded) { return std::string(trim(base64_decode(encoded.str()).value_or(""))); }

Change secret_with(const WebhookCertificates& names, const View& view, const Object& secret, std::string_view prefix,
                   const KeyPair& pair) {
  Change change = Change::ensure(secret);
  store_key_pair(change, prefix, pair);
  if (secret) return change;
  change.set("/type", prefix == "tls" ? "kubernetes.io/tls" : "Opaque")
      .label("app.kubernetes.io/managed-by", Value(names.managed_by).unless_empty());
  if (names.owner_selector.empty()) return change;
  const Attempt<std::vector<Object>> owners = view.try_list(kDeployment, secret.ns(), names.owner_selector);
  if (!owners.known() && !owners.failed()) view.list(kDeployment, secret.ns(), names.owner_selector);
  if (owners.value.size() == 1) return change.owned_by(owners.value.front());
  return change.event(
      "Normal", "Unowned",
      fmt::format("Made without an owner, since no single Deployment is labelled {}", names.owner_selector));
}

Time made_at(const Object& secret) { return parse_time(secret.str("/metadata/creationTimestamp")).value_or(0); }

// Adds the changes to the plan's newest stage.
void inject(const WebhookCertificates& names, const View& view, const Object& ca_secret, bool old_ca_in_use,
            Plan& plan) {
  if (!view.setting(kInject.name).is_true()) return;
  const Value ca = key_pair_in(ca_secret, "ca").certificate;
  for (const Configuration& wanted : kConfigurations) {
    const Attempt<Object> found =
        view.try_get(wanted.kind, "", name_of(names.*wanted.name, view.setting(kSuffix.name), ca_secret.ns()));
    if (found.failed()) plan.failed(fmt::format("cannot read {}: {}", wanted.kind.kind, found.message.str()));
    Change change = Change::edit(found.value);
    for (size_t i = 0; i < found.value.at("/webhooks").size(); ++i) {
      const std::string pointer = fmt::format("/webhooks/{}/clientConfig/caBundle", i);
      const Value bundle = found.value.at(pointer);
      const bool holds_both = bundle != ca && bundle_holds(bundle, ca);
      if (old_ca_in_use && !bundle.empty() && bundle != ca) {
        change.set(pointer,
                   holds_both ? bundle : Value(base64_encode(fmt::format("{}\n{}\n", pem_of(ca), pem_of(bundle)))));
      } else if (holds_both && view.now() < made_at(ca_secret) + kTimeToDropOldCa) {
        plan.wake_at(made_at(ca_secret) + kTimeToDropOldCa);
      } else {
        change.set(pointer, ca);
      }
    }
    plan.also(change);
  }
}

Step keep(Plan& plan, const Object& secret, const KeptCertificate& kept) {
  if (!kept.error.empty()) plan.failed(fmt::format("{}: {}", secret.key().to_string(), kept.error));
  if (kept.error.empty()) plan.wake_at(kept.renew_at);
  return kept.error.empty() ? Step::kContinue : Step::kStop;
}

Plan reduce(const WebhookCertificates& names, const View& view, const Key& key) {
  if (!view.setting(kServing).is_true() || view.setting(kDirectory.name)) return {};
  const Object serving = view.self();
  const Object ca_secret = view.get(kSecret, key.ns(), names.ca_secret);
  const KeyPair stored_ca = key_pair_in(ca_secret, "ca");

  Plan plan;
  const KeptCertificate ca = keep_certificate(
      view,
      {key.ns_value(), std::string(names.ca_secret), Usage::kCa, std::string(names.ca_secret), std::string(key.ns())},
      stored_ca);
  if (stops(keep(plan, ca_secret, ca))) return plan;
  plan.then(secret_with(names, view, ca_secret, "ca", ca.pair));
  if (ca.pair.certificate != stored_ca.certificate) return plan;

  const std::string host = fmt::format("{}.{}.svc", names.service, key.ns());
  const KeptCertificate leaf =
      keep_certificate(view, {key.ns_value(), std::string(names.serving_secret), Usage::kServer, host, "", {host}},
                       key_pair_in(serving, "tls"), stored_ca);
  inject(names, view, ca_secret, leaf.other_ca, plan);
  if (stops(keep(plan, serving, leaf))) return plan;

  const Change renewed = secret_with(names, view, serving, "tls", leaf.pair);
  if (!leaf.other_ca) return plan.also(renewed);
  const Time learned = made_at(ca_secret) + kTimeToLearnCa;
  return view.now() >= learned ? plan.then(renewed) : plan.wake_at(learned).waiting("API servers to learn the new CA");
}

}  // namespace

std::vector<Use> uses() {
  std::vector<Use> used = {{kSecret, Watch::kAsRead, kMayCreate | kMayPatch}, {kDeployment, Watch::kAsRead}};
  // A bundle is a copy of a Secret's value. Masking both alike lets a redacted log still show that they are equal.
  for (const Configuration& configuration : kConfigurations)
    used.push_back({configuration.kind, Watch::kAsRead, kMayPatch, {"/webhooks/*/clientConfig/caBundle"}});
  return used;
}

std::vector<Key> injected_configurations(const WebhookCertificates& names, const Value& config) {
  std::vector<Key> keys;
  if (!config[kInject.name].is_true()) return keys;
  for (const Configuration& configuration : kConfigurations) {
    const std::string name = name_of(names.*configuration.name, config[kSuffix.name], config[kHome.name].str());
    if (!name.empty()) keys.emplace_back(configuration.kind, "", name);
  }
  return keys;
}

bool bundle_holds(const Value& bundle, const Value& ca) {
  const std::string wanted = pem_of(ca);
  return !wanted.empty() && pem_of(bundle).find(wanted) != std::string::npos;
}

}  // namespace reckon::webhook_pki

namespace reckon {

Controller with_webhook_certificates(Controller controller, const WebhookCertificates& names) {
  using namespace webhook_pki;
  controller.webhook_certificates = names;
  controller.reconcilers.push_back({kSecret,
                                    [names](const View& view, const Key& key) { return reduce(names, view, key); },
                                    names.serving_secret, kOperatorNamespace});
  for (const Use& use : uses()) {
    const auto same = [&](const Use& other) {
      return other.kind.kind == use.kind.kind && other.kind.api_version == use.kind.api_version;
    };
    if (const auto found = std::ranges::find_if(controller.uses, same); found != controller.uses.end()) {
      found->rights |= use.rights;
    } else {
      controller.uses.push_back(use);
    }
  }
  for (const QuestionType& type : {kMakeKey, kIssueCertificate, kInspectCertificate}) {
    if (std::ranges::count(controller.questions, type.name, &QuestionType::name) == 0)
      controller.questions.push_back(type);
  }
  controller.config.insert(controller.config.end(),
                           {kHome, kDirectory, kInject, kSuffix, kCertificateDuration, kExpiringCheckThreshold});
  return controller;
}

}  // namespace reckon
