#include "core/redact/secret_copies.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/redact/redact.h"
#include "reckon/json.h"
#include "reckon/pointer.h"
#include "reckon/scenario.h"
#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon {
namespace {

Value secret() {
  return yaml("{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db}}")
      .with("/data/password", base64_encode("canary-secret"))
      .with("/data/release", base64_encode("billing"));
}

Value deployment() { return yaml("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web}}"); }

Value shown(const Value& object, std::string_view key, const Value& annotation, const EngineSettings& settings = {}) {
  const std::string pointer = pointer_to("/metadata/annotations", key);
  return Redactor(settings).object(Key::of(object), object.with(pointer, annotation)).at(pointer);
}

std::string hex(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

std::string wrapped(std::string text) {
  for (size_t at = 64; at < text.size(); at += 65) text.insert(at, "\n");
  return text;
}

std::vector<std::string> copies_of(const Value& object) {
  const std::string json = to_json(object);
  const auto packed = [](const std::string& head) { return base64_encode(head + std::string(40, '\x93')); };
  return {json,
          to_yaml(object),
          to_json(json),
          to_json(Value::object({{"items", Value::array({object})}})),
          percent_encode(json),
          hex(json),
          base64_encode(json),
          wrapped(base64_encode(json)),
          "v1:" + base64_encode(base64_encode(json)),
          packed("\x1f\x8b\x08"),
          packed("PK\x03\x04"),
          packed("\x78\x9c"),
          packed("\x28\xb5\x2f\xfd")};
}

TEST(SecretCopies, AreMaskedUnderAnyKeyOfAnyObject) {
  for (const std::string& copy : copies_of(secret())) {
    for (const char* key : {"example.com/state", "cert-manager.io/common-name"}) {
      EXPECT_EQ(shown(secret(), key, copy), kMasked) << copy;
      EXPECT_EQ(shown(deployment(), key, copy), kMasked) << copy;
    }
  }
}

TEST(SecretCopies, OfSingleValuesOrOfEarlierDataAreMaskedOnTheSecret) {
  for (const std::string& copy : {std::string("canary-secret"), std::string("it was canary-secret"),
                                  base64_encode("canary-secret"), hex("canary-secret"), base64_encode("an older one"),
                                  std::string(R"({"password":"older"})"), std::string("password: older")}) {
    EXPECT_EQ(shown(secret(), "example.com/state", copy), kMasked) << copy;
  }
  EXPECT_EQ(shown(secret(), "example.com/previous-password", "older"), kMasked);
}

TEST(SecretCopies, LeaveWhatPeopleNeedReadable) {
  const Value harmless = yaml(R"(
kubernetes.io/service-account.name: builder
kubernetes.io/service-account.uid: 0b0c5c1e-6f0e-4d0b-9d3a-52a1c7f0e111
cert-manager.io/alt-names: "*.shop.example.com,shop.example.com"
cert-manager.io/issuer-kind: ClusterIssuer
cert-manager.io/ip-sans: ""
meta.helm.sh/release-name: billing
helm.sh/hook: pre-install,pre-upgrade
argocd.argoproj.io/tracking-id: "shop:/Secret:shop/db"
argocd.argoproj.io/sync-options: Prune=false
example.com/owner: Payments team (second floor)
example.com/rotated-at: "2026-01-01T10:00:00Z"
example.com/removed: null
)");
  for (const auto& [key, value] : harmless.members()) EXPECT_EQ(shown(secret(), key, value), value) << key;
  for (const std::string& text : {to_json(deployment()), base64_encode(to_json(deployment())), std::string(64, 'a'),
                                  std::string(R"({"metadata":{},"ref":{"kind":"Secret","name":"db"}})")}) {
    EXPECT_EQ(shown(deployment(), "example.com/state", text), text);
  }
}

TEST(SecretCopies, AreMaskedInTemplatesAndEmbeddedObjects) {
  const Value holder =
      deployment()
          .with("/spec/template/metadata/annotations/state", to_json(secret()))
          .with("/spec/manifests", Value::array({secret().with("/metadata/annotations/state", "canary-secret")}));
  const Value masked = Redactor(EngineSettings()).object(Key::of(holder), holder);
  EXPECT_EQ(masked.at("/spec/template/metadata/annotations/state"), kMasked);
  EXPECT_EQ(masked.at("/spec/manifests/0/metadata/annotations/state"), kMasked);
  EXPECT_EQ(masked.at("/spec/manifests/0/data/password"), kMasked);
  EXPECT_EQ(masked.at("/spec/manifests/0/metadata/name"), "db");
}

TEST(SecretCopies, OfAnObjectWithSensitivePathsAreMasked) {
  EngineSettings settings;
  settings.kind_entry(Key::of(deployment()).type()).sensitive = Value::array({"/spec/key"});
  for (const std::string& copy : copies_of(deployment().with("/spec/key", "canary")))
    EXPECT_EQ(shown(deployment(), "example.com/state", copy, settings), kMasked) << copy;
  EXPECT_EQ(shown(deployment(), "example.com/owner", "a: b", settings), "a: b");
}

}  // namespace
}  // namespace reckon
