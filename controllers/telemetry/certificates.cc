#include "controllers/telemetry/certificates.h"

#include <fmt/core.h>

#include "controllers/telemetry/kinds.h"
#include "reckon/pointer.h"
#include "reckon/text.h"

namespace reckon::telemetry {
namespace {

struct ProfileSettings {
  std::string_view pointer;
  std::string_view path;
  std::string_view default_issuer;
};

constexpr ProfileSettings kProfiles[] = {
    {"/spec/tls/ingress", "spec.tls.ingress", "rootca-public"},
    {"/spec/tls/podLevel/internal", "spec.tls.podLevel.internal", "rootca-internal"},
};

Step require_key_pair(Progress& progress, const Object& secret) {
  if (!secret) return progress.wait_for(secret.key().to_string());
  if (stops(require_key(progress, secret, "tls.crt"))) return Step::kStop;
  return require_key(progress, secret, "tls.key");
}

Step write_certificate(Progress& progress, const std::string& name, const ProfileSettings& profile, Value spec) {
  const Object certificate = progress.get(kCertificate, name);
  if (stops(progress.require_writable(kCertificate, certificate))) return Step::kStop;
  const Value settings = progress.plane.at(profile.pointer);
  const Object issuer = progress.get(kIssuer, settings.at("/ca/customIssuer").or_else(profile.default_issuer).str());
  if (stops(progress.require_kind(kIssuer, issuer))) return Step::kStop;
  if (!issuer) return progress.fail(fmt::format("{} does not exist", issuer.key().to_string()));

  for (const std::string_view field : {"duration", "renewBefore"}) {
    const Value text = settings["cert"][field].or_else(spec[field]);
    const std::optional<Duration> duration = parse_duration(text.str());
    if (text && !duration)
      return progress.fail(fmt::format("{}.cert.{} is not a duration such as 43800h", profile.path, field));
    if (text) spec = spec.with_member(field, format_duration(*duration));
  }
  const Value reference = Value::object({{"name", issuer.name()}, {"kind", "Issuer"}, {"group", "cert-manager.io"}});
  Change change = Change::ensure(certificate);
  for (const auto& [key, value] : spec.at("/secretTemplate/labels").members()) change.label(key, value);
  return progress.write(change.set("/spec", spec.with_member("issuerRef", reference)).owned_by(progress.plane));
}

}  // namespace

Object issue(Progress& progress, const std::string& name, Profile profile, const Value& dns_names,
             const Value& labels) {
  const Value spec = Value::object({
      {"dnsNames", sorted(dns_names)},
      {"duration", "8760h"},
      {"secretName", "cert-" + name},
      {"secretTemplate", Value::object({{"labels", labels.with_member("service-cert", "")}})},
      {"usages", Value::array({"key encipherment", "digital signature", "server auth"})},
  });
  if (stops(write_certificate(progress, name, kProfiles[static_cast<int>(profile)], spec))) return {};
  const Object secret = progress.get(kSecret, spec["secretName"].str());
  return stops(require_key_pair(progress, secret)) ? Object() : secret;
}

Object issue_for_service(Progress& progress, const Object& service, Profile profile) {
  const std::string host = fmt::format("{}.{}.svc", service.name(), service.ns());
  const Value additional = service.annotation("additionalSubjectNames");
  Value names = Value::array({host, host + ".cluster.local"});
  for (const std::string_view name : split(additional.str(), ',')) names = names.appended(name);
  return issue(progress, fmt::format("{}-svc", service.name()), profile, names);
}

Step check_custom_secret(Progress& progress, std::string_view name) {
  const Object secret = progress.get(kSecret, name);
  if (!stops(require_key_pair(progress, secret))) return Step::kContinue;
  const std::string subject = fmt::format("custom TLS cert secret {}", name);
  secret ? progress.set_exposure("False", "Error", "Warning", subject + " error occured " + progress.detail)
         : progress.set_exposure("False", "Requested", "Info", subject + " not yet available");
  return Step::kStop;
}

Step require_key(Progress& progress, const Object& secret, std::string_view key) {
  if (secret.at(pointer_to("/data", key))) return Step::kContinue;
  return progress.fail(fmt::format("{} lacks the key {}", secret.key().to_string(), key));
}

}  // namespace reckon::telemetry
