#include "controllers/release_image/workload.h"

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "controllers/release_image/kinds.h"
#include "reckon/bcrypt.h"
#include "reckon/json.h"
#include "reckon/text.h"
#include "reckon/workload.h"

namespace reckon::release_image {
namespace {

constexpr std::string_view kInputs = R"(
apiVersion: machineconfiguration.openshift.io/v1
kind: ControllerConfig
metadata: {name: machine-config-controller}
spec: {images: {dockerRegistryImage: registry.example.com/registry}, dns: {spec: {baseDomain: example.com}}}
---
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata: {name: version}
status: {desired: {image: registry.example.com/release}}
---
apiVersion: v1
kind: Secret
metadata: {namespace: openshift-machine-config-operator, name: internal-release-image-tls}
---
apiVersion: v1
kind: Secret
metadata: {namespace: openshift-machine-config-operator, name: internal-release-image-registry-auth}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: openshift-config, name: pull-secret}}
)";

constexpr std::string_view kOneRelease = R"(
apiVersion: machineconfiguration.openshift.io/v1
kind: InternalReleaseImage
metadata: {name: cluster}
spec: {releases: [{name: ocp-release-bundle}]}
)";

constexpr std::string_view kConfig = "ControllerConfig/machine-config-controller";
constexpr std::string_view kTls = "Secret/internal-release-image-tls";
constexpr std::string_view kAuth = "Secret/internal-release-image-registry-auth";

// Stands in for bcrypt, which is slow on purpose and runs off the engine's thread.
Value answer(const Key& question) {
  const Value secret = question_secret(question);
  const std::string hash = fmt::format("{:.<{}}", secret["password"].str(), kBcryptHashLength);
  if (question.kind() == kBcryptHash.name) return Value::object({{"secret", hash}});
  return Value::object({{"verifies", secret["hash"] == hash}});
}

// Plays the installer, the machine-config-operator and the users.
class Installations {
 public:
  Installations(Scenario& scenario, const WorkloadOptions& options)
      : scenario_(scenario), options_(options), dice_(options.seed) {}

  void run() {
    scenario_.answerer = answer;
    scenario_.given(kInputs);
    set(kConfig, "/spec/rootCAData", new_pem());
    renew_certificate();
    change_password();
    replace_pull_secret();
    const auto changes_before = [&](int64_t object) { return options_.changes * object / options_.objects; };
    for (int object = 0; object < options_.objects; ++object) {
      // Without the restart, the engine would take the removals for a rival that undoes its writes.
      if (object > 0) scenario_.remove("InternalReleaseImage/cluster").advance(kMinute).restart();
      scenario_.given(kOneRelease).settle();
      for (int64_t change = changes_before(object); change < changes_before(object + 1); ++change) {
        change_something();
        scenario_.advance(kMinute);
      }
    }
  }

 private:
  void set(std::string_view name, std::string_view pointer, const Value& value) {
    if (const Value object = scenario_.get(name)) scenario_.given_object(object.with(pointer, value));
  }

  // The size of a 2048-bit key or certificate.
  std::string new_pem() {
    std::string bytes(1200, '\0');
    for (char& byte : bytes) byte = static_cast<char>(dice_.below(256));
    return base64_encode(base64_encode(bytes));
  }

  void renew_certificate() { set(kTls, "/data", Value::object({{"tls.crt", new_pem()}, {"tls.key", new_pem()}})); }
  void change_password() { set(kAuth, "/data/password", base64_encode(std::to_string(dice_.below(1 << 30)))); }

  void replace_pull_secret() {
    const Value auths = Value().with("/auths/mirror.example.com/auth", std::to_string(dice_.below(1 << 30)));
    set("Secret/pull-secret", "/data/.dockerconfigjson", base64_encode(to_json(auths)));
  }

  void change_something() {
    const int dice = dice_.below(100);
    const int number = dice_.below(100'000);
    if (dice < 40) {
      set(kConfig, "/status/observedGeneration", number);
    } else if (dice < 70) {
      set("ClusterVersion/version", "/status/versionHash", std::to_string(number));
    } else if (dice < 80) {
      set(kConfig, "/spec/images/dockerRegistryImage", fmt::format("registry.example.com/registry:{}", number));
    } else if (dice < 85) {
      renew_certificate();
    } else if (dice < 89) {
      change_password();
    } else if (dice < 94) {
      replace_pull_secret();
    } else {
      set(fmt::format("MachineConfig/{}", kMasterName), "/spec/config/ignition/version", std::to_string(number));
    }
  }

  Scenario& scenario_;
  WorkloadOptions options_;
  Dice dice_;
};

}  // namespace

void play_installations(Scenario& scenario, const WorkloadOptions& options) { Installations(scenario, options).run(); }

}  // namespace reckon::release_image
