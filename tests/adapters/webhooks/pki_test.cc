#include <gmock/gmock.h>

#include "controllers/postgres/postgres.h"
#include "core/log/record.h"
#include "core/webhooks/certificates.h"
#include "reckon/answer_function.h"
#include "reckon/certificates.h"
#include "reckon/config.h"
#include "reckon/scenario.h"
#include "reckon/text.h"

namespace reckon {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kCa = "Secret/cnpg-ca-secret";
constexpr std::string_view kLeaf = "Secret/cnpg-webhook-cert";
constexpr std::string_view kHooks = "ValidatingWebhookConfiguration/cnpg-validating-webhook-configuration";

Value answer(const Key& question) { return builtin_answer(question); }

Value inspect(const Value& certificate, const Value& key, const Value& ca) {
  return answer(question(kInspectCertificate, {},
                         Value::object({{"certificate", certificate}, {"key", key}, {"caCertificate", ca}})));
}

Controller hooks() { return with_webhook_certificates({"hooks"}, *postgres_controller().webhook_certificates); }

struct Pki : Scenario {
  explicit Pki(std::string_view config = "servesWebhooks: true")
      : Scenario({hooks()}, [&](Settings& settings) {
          settings.config = default_config(std::array{hooks()}).with_member("OPERATOR_NAMESPACE", "op");
          for (const auto& [key, value] : yaml(config).members())
            settings.config = settings.config.with_member(key, value);
        }) {
    answerer = answer;
    given(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: cnpg-validating-webhook-configuration}
webhooks: [{name: a, clientConfig: {url: a}}, {name: b, clientConfig: {caBundle: Cg==}}])");
  }

  ~Pki() override { EXPECT_THAT(divergences(), IsEmpty()); }

  Value ca() const { return get(kCa, "/data/ca.crt"); }
  Value bundle() const { return get(kHooks, "/webhooks/1/clientConfig/caBundle"); }
  Value leaf() const { return inspect(get(kLeaf, "/data/tls.crt"), get(kLeaf, "/data/tls.key"), bundle()); }

  std::string last_error() const {
    for (auto record = records().rbegin(); record != records().rend(); ++record) {
      if (const auto* decision = record->as<Decision>()) return std::string(decision->error.str());
    }
    return {};
  }
};

TEST(WebhookPki, MakesBothSecretsAndInjectsTheCa) {
  Pki pki;
  pki.settle();
  EXPECT_EQ(pki.leaf(),
            yaml(R"({commonName: cnpg-webhook-service.op.svc, dnsNames: [cnpg-webhook-service.op.svc], isCa: false,
    matchesKey: true, chainsToCa: true, notBefore: '2025-12-31T23:55:00Z', notAfter: '2026-03-31T23:55:00Z'})"));
  EXPECT_EQ(pki.bundle(), pki.ca());
  EXPECT_EQ(pki.get(kHooks, "/webhooks/0/clientConfig"), Value::object({{"url", "a"}, {"caBundle", pki.ca()}}));
  EXPECT_EQ(pki.get(kLeaf, "/type"), Value("kubernetes.io/tls"));
  EXPECT_THAT(*base64_decode(pki.get(kCa, "/data/ca.key").str()), HasSubstr("BEGIN EC PRIVATE KEY"));
  EXPECT_NE(pki.get(kCa, "/data/ca.key"), pki.get(kLeaf, "/data/tls.key"));
  EXPECT_FALSE(pki.get(kCa, "/metadata/ownerReferences"));
  EXPECT_EQ(pki.events().size(), 2);
  EXPECT_THAT(pki.restart().settle().writes(), IsEmpty());
  EXPECT_EQ(
      pki.patch(kHooks, "webhooks: [{name: a}, {name: b}]").settle().get(kHooks, "/webhooks/1/clientConfig/caBundle"),
      pki.ca());
}

TEST(WebhookPki, TheOperatorsDeploymentOwnsTheSecrets) {
  Pki pki;
  pki.given(
      "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: op, labels: {app.kubernetes.io/name: "
      "cloudnative-pg}}}");
  for (const auto secret : {kCa, kLeaf})
    EXPECT_EQ(pki.settle().get(secret, "/metadata/ownerReferences/0/name"), Value("d"));
}

TEST(WebhookPki, DoesOnlyWhatItsSettingsAskFor) {
  EXPECT_THAT(Pki("{}").settle().writes(), IsEmpty());
  EXPECT_THAT(Pki("{servesWebhooks: true, WEBHOOK_CERT_DIR: /certs}").settle().writes(), IsEmpty());
  for (const char* config : {"{servesWebhooks: true, MANAGE_WEBHOOK_CONFIGURATIONS: false}",
                             "{servesWebhooks: true, ENABLE_WEBHOOK_NAMESPACE_SUFFIX: true}"})
    EXPECT_THAT(Pki(config).settle().writes(),
                ElementsAre("create Secret op/cnpg-ca-secret", "create Secret op/cnpg-webhook-cert"));
}

TEST(WebhookPki, RenewsAWeekEarlyAndKeepsTheKeys) {
  Pki pki;
  const Value before = pki.settle().get(kLeaf, "/data");
  const Value old_ca = pki.ca();
  pki.writes();
  EXPECT_THAT(pki.advance(83 * kDay - 6 * kMinute).writes(), IsEmpty());
  pki.advance(kMinute);
  EXPECT_EQ(pki.leaf()["notAfter"], Value("2026-06-22T23:50:00Z"));
  EXPECT_EQ(pki.get(kLeaf, "/data/tls.key"), before["tls.key"]);
  EXPECT_NE(pki.ca(), old_ca);
  EXPECT_EQ(pki.bundle(), pki.ca());
  EXPECT_TRUE(inspect(before["tls.crt"], {}, pki.ca())["chainsToCa"].is_true());
  EXPECT_TRUE(inspect(pki.get(kLeaf, "/data/tls.crt"), {}, old_ca)["chainsToCa"].is_true());
}

TEST(WebhookPki, AThresholdPastTheLifetimeCausesNoLoop) {
  Pki pki("{servesWebhooks: true, CERTIFICATE_DURATION: 3}");
  pki.settle().writes();
  EXPECT_THAT(pki.advance(kDay).writes(), IsEmpty());
  EXPECT_THAT(pki.advance(kDay).writes(), testing::SizeIs(3));
}

TEST(WebhookPki, TheBundleTrustsTheServedCertificateThroughoutAChangeOfCa) {
  Pki pki;
  const Value old_leaf = pki.advance(kHour).get(kLeaf, "/data/tls.crt");
  pki.remove(kCa).settle();
  EXPECT_EQ(pki.get(kLeaf, "/data/tls.crt"), old_leaf);
  EXPECT_TRUE(pki.leaf()["chainsToCa"].is_true());
  pki.advance(5 * kSecond);
  EXPECT_NE(pki.get(kLeaf, "/data/tls.crt"), old_leaf);
  EXPECT_TRUE(pki.leaf()["chainsToCa"].is_true());
  EXPECT_TRUE(inspect(old_leaf, {}, pki.bundle())["chainsToCa"].is_true());
  pki.advance(10 * kSecond);
  EXPECT_EQ(pki.bundle(), pki.ca());
  EXPECT_FALSE(inspect(old_leaf, {}, pki.bundle())["chainsToCa"].is_true());
}

TEST(WebhookPki, ABrokenSecretIsAnErrorAndStays) {
  const std::string other_key(answer(question(kMakeKey, {}))["secret"].str());
  const std::pair<std::string, const char*> cases[] = {{"tls.key: null", "no key"},
                                                       {"tls.crt: null", "no certificate"},
                                                       {"tls.crt: anVuaw==", "not in PEM form"},
                                                       {"tls.key: " + other_key, "does not belong"}};
  for (const auto& [damage, error] : cases) {
    Pki pki;
    pki.settle().writes();
    EXPECT_THAT(pki.patch(kLeaf, "data: {" + damage + "}").settle().writes(), IsEmpty());
    EXPECT_THAT(pki.last_error(), HasSubstr(error));
    pki.remove(kLeaf).settle();
    EXPECT_TRUE(pki.leaf()["matchesKey"].is_true());
  }
}

TEST(Certificates, NamesStayTextAndMayBeLong) {
  const Value key = answer(question(kMakeKey, {}))["secret"];
  const Value arguments =
      yaml("{usage: ca, dnsNames: ['a,DNS:b'], notBefore: '2026-01-01T00:00:00Z', notAfter: '2060-01-01T00:00:00Z'}")
          .with_member("commonName", std::string(90, 'n'));
  const Value made = answer(question(kIssueCertificate, arguments, Value::object({{"key", key}})))["secret"];
  const Value facts = inspect(made, key, made);
  for (const char* field : {"commonName", "dnsNames", "notAfter"}) EXPECT_EQ(facts[field], arguments[field]);
  EXPECT_TRUE(
      answer(question(kIssueCertificate, arguments.with("/usage", "server"), Value::object({{"key", key}})))["error"]);
}

TEST(Certificates, PasswordsAreLettersAndDigits) {
  const auto password = [] {
    return *base64_decode(answer(question(kRandomPassword, yaml("length: 64")))["secret"].str());
  };
  EXPECT_THAT(password(), testing::MatchesRegex("[A-Za-z0-9]{64}"));
  EXPECT_NE(password(), password());
}

}  // namespace
}  // namespace reckon
