#include "reckon/certificates.h"

#include <fmt/core.h>

#include <algorithm>

namespace reckon {
namespace {

constexpr std::string_view kUsageNames[] = {"ca", "server", "client"};
constexpr Duration kClockSkew = 5 * kMinute;
constexpr int64_t kMostDays = 36'500;

Duration days(const View& view, const ConfigKey& key, int64_t fallback) {
  const int64_t count = view.setting(key.name).integer();
  return (count > 0 ? std::min(count, kMostDays) : fallback) * kDay;
}

Duration lifetime(const View& view) { return days(view, kCertificateDuration, 90); }

// A threshold that a new certificate is already within would renew it for ever.
Duration threshold(const View& view) {
  const Duration wanted = days(view, kExpiringCheckThreshold, 7);
  return wanted < lifetime(view) ? wanted : lifetime(view) / 3;
}

Value dns_names(const CertificateSpec& spec) {
  return Value::array(std::vector<Value>(spec.dns_names.begin(), spec.dns_names.end()));
}

Time time_in(const Value& facts, std::string_view field) { return parse_time(facts[field].str()).value_or(0); }

// Replaces the pair in `kept`, or sets its error.
void issue(const View& view, const CertificateSpec& spec, const KeyPair& ca, KeptCertificate& kept) {
  const Value asker = Value::object({{"uid", spec.uid}, {"purpose", spec.purpose}});
  const Value made = kept.pair.key ? Value() : view.ask(question(kMakeKey, asker));
  const Value key = kept.pair.key.or_else(made["secret"]);

  // In whole minutes, so that the question is still the same when its answer arrives.
  const Time start = view.now() - (view.now() % kMinute) - kClockSkew;
  const Time end = start + lifetime(view);
  const Value arguments = asker.with_member("usage", kUsageNames[static_cast<size_t>(spec.usage)])
                              .with_member("commonName", spec.common_name)
                              .with_member("organizationalUnit", Value(spec.organizational_unit).unless_empty())
                              .with_member("dnsNames", dns_names(spec).unless_empty())
                              .with_member("notBefore", format_time(start))
                              .with_member("notAfter", format_time(end));
  const Value secret = Value::object(
      {{"key", key}, {"caCertificate", ca.certificate}, {"caKey", ca.key}, {"renews", kept.pair.certificate}});
  const Value issued = key ? view.ask(question(kIssueCertificate, arguments, secret)) : made;
  if (!issued["secret"]) {
    kept.error = fmt::format("cannot issue a certificate: {}", issued["error"].str());
    return;
  }
  kept.pair = {issued["secret"], key};
  kept.expires = end;
  kept.renew_at = end - threshold(view);
}

}  // namespace

KeyPair key_pair_in(const Object& secret, std::string_view prefix) {
  return {secret.at(fmt::format("/data/{}.crt", prefix)).unless_empty(),
          secret.at(fmt::format("/data/{}.key", prefix)).unless_empty()};
}

void store_key_pair(Change& secret, std::string_view prefix, const KeyPair& pair) {
  secret.set(fmt::format("/data/{}.crt", prefix), pair.certificate).set(fmt::format("/data/{}.key", prefix), pair.key);
}

KeptCertificate keep_certificate(const View& view, const CertificateSpec& spec, const KeyPair& stored,
                                 const KeyPair& ca) {
  KeptCertificate kept{stored};
  const auto broken = [&](std::string_view why) {
    kept.error = fmt::format("{}; repair the Secret, or delete it to get a new one", why);
    return kept;
  };
  if (!stored.certificate && !stored.key) {
    issue(view, spec, ca, kept);
    return kept;
  }
  if (!stored.key) return broken("it has a certificate but no key");
  if (!stored.certificate) return broken("it has a key but no certificate");

  const Value facts = view.ask(question(
      kInspectCertificate, Value::object(),
      Value::object({{"certificate", stored.certificate}, {"key", stored.key}, {"caCertificate", ca.certificate}})));
  if (!facts || facts["error"]) return broken(facts["error"].str());
  if (!facts["matchesKey"].is_true()) return broken("its key does not belong to its certificate");
  if (spec.usage == CertificateSpec::Usage::kCa && !facts["isCa"].is_true()) return broken("it is not a CA's");

  kept.expires = time_in(facts, "notAfter");
  kept.renew_at = kept.expires - threshold(view);
  kept.other_ca = ca.certificate && !facts["chainsToCa"].is_true();
  const bool other_names = !spec.dns_names.empty() && sorted(facts["dnsNames"]) != sorted(dns_names(spec));
  if (kept.other_ca || other_names || view.now() >= kept.renew_at || view.now() < time_in(facts, "notBefore"))
    issue(view, spec, ca, kept);
  return kept;
}

Value random_password(const View& view, const Value& uid, std::string_view purpose, int length) {
  return view.ask(
      question(kRandomPassword, Value::object({{"uid", uid}, {"purpose", purpose}, {"length", length}})))["secret"];
}

}  // namespace reckon
