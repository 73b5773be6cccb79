// The release registry's MachineConfigs and Secrets, with a stand-in for bcrypt.
#include <fmt/core.h>

#include "reckon/bcrypt.h"
#include "reckon/json.h"
#include "reckon/text.h"
#include "tests/simulator/workload.h"

namespace reckon::sim {
namespace {

constexpr std::string_view kV1 = "machineconfiguration.openshift.io/v1";
constexpr std::string_view kAlpha = "machineconfiguration.openshift.io/v1alpha1";

constexpr std::string_view kObjects = R"(
apiVersion: machineconfiguration.openshift.io/v1
kind: InternalReleaseImage
metadata: {name: cluster}
spec: {releases: [{name: one}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: ControllerConfig
metadata: {name: machine-config-controller}
spec: {images: {dockerRegistryImage: r.test/one}, rootCAData: Y2EK, dns: {spec: {baseDomain: a.test}},
       internalRegistryPullSecret: CANARYCANARYCANARY}
---
{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {desired: {image: release}}}
---
apiVersion: v1
kind: Secret
metadata: {namespace: openshift-machine-config-operator, name: internal-release-image-tls}
stringData: {tls.crt: crt, tls.key: CANARYCANARYCANARY}
---
apiVersion: v1
kind: Secret
metadata: {namespace: openshift-machine-config-operator, name: internal-release-image-registry-auth}
stringData: {password: CANARYCANARYCANARY}
---
apiVersion: v1
kind: Secret
metadata: {namespace: openshift-config, name: pull-secret}
stringData: {.dockerconfigjson: '{"auths": {"mirror": {"auth": "CANARYCANARYCANARY"}}}'}
)";

constexpr std::string_view kEdits = R"(
ControllerConfig:
  /spec/images/dockerRegistryImage: [r.test/one, r.test/two]
  /spec/dns/spec/baseDomain: [a.test, b.test]
  /spec/rootCAData: [Y2EK, b3RoZXIK]
Secret/internal-release-image-tls:
  /stringData/tls.key: [1CANARYCANARYCANARY, 22CANARYCANARYCANARY]
Secret/internal-release-image-registry-auth:
  /stringData/password: [1CANARYCANARYCANARY, 22CANARYCANARYCANARY, ""]
  /data/htpasswd: [null, b3BlbnNoaWZ0Om5vbmU=]
Secret/pull-secret:
  /stringData/.dockerconfigjson: ['{"auths": {"mirror": {"auth": "1CANARYCANARYCANARY"}}}', '{"auths": {}}', CANARYCANARYCANARY]
MachineConfig:
  /spec/config/ignition/version: [tampered]
  /spec/kernelType: [realtime]
InternalReleaseImage:
  /status: [null]
)";

// A "hash" is this and a salt, so it holds the canary as well.
std::string unsalted(std::string_view password_base64) { return fmt::format("{:.<50.50}", password_base64); }

Value auths_in(const Value& secret) {
  return parse_json(secret_text(secret, ".dockerconfigjson")).value_or(Value())["auths"];
}

class ReleaseImage final : public Workload {
 public:
  using Workload::Workload;

  Script script() override {
    Script script{"release-image", std::string(kObjects), kEdits, "{}", {"MachineConfig"}};
    if (world.chance(50)) script.versions.push_back(kV1);
    if (world.chance(50)) script.versions.push_back(kAlpha);
    return script;
  }

  Value answer(const Key& question) override {
    const Value secret = question_secret(question);
    const std::string start = unsalted(secret["password"].str());
    if (question.kind() == kBcryptHash.name)
      return Value::object({{"secret", fmt::format("{}{:010}", start, ++salts_)}});
    return Value::object({{"verifies", secret["hash"].str().starts_with(start)}});
  }

  void check_change(const Registry::Change& change) override {
    if (change.key.kind() == "MachineConfig" && change.before && change.after)
      expect_unchanged(change, "/spec/kernelType");
    if (change.key.kind() != "Secret") return;
    expect_unchanged(change, "/data/password");
    if (auths_in(change.before)["mirror"] != auths_in(change.after)["mirror"])
      world.violate("nothing foreign is lost", "another registry's entry in the pull secret changed");
  }

  void check_settled() override {
    const Value release = home.find("InternalReleaseImage", "cluster");
    const Value config = home.find("ControllerConfig", "machine-config-controller");
    const Value tls = home.find("Secret", "internal-release-image-tls");
    const Value auth = home.find("Secret", "internal-release-image-registry-auth");
    const std::string password = secret_text(auth, "password");
    if (!release) expect_that(home.all("MachineConfig").empty(), release, "leave no MachineConfig");
    if (!release || !config || !tls || password.empty()) return;

    const std::string htpasswd = secret_text(auth, "htpasswd");
    expect_that(htpasswd.starts_with("openshift:" + unsalted(base64_encode(password))), auth,
                "hold the password's hash");
    const Value master = home.find("MachineConfig", "02-master-internalreleaseimage");
    for (const Value& machine_config : {master, home.find("MachineConfig", "02-worker-internalreleaseimage")}) {
      expect(machine_config, "/metadata/ownerReferences/0/uid", uid_in(release));
      expect(machine_config, "/spec/config/ignition/version", "3.5.0");
    }
    for (const std::string& part : {percent_encode(htpasswd), "," + secret_text(tls, "tls.key"),
                                    std::string(config.at("/spec/images/dockerRegistryImage").str())})
      expect_that(to_json(master).find(part) != std::string::npos, master, "hold " + part);

    const Value pull = home.find("Secret", "pull-secret");
    if (!auths_in(pull)) return;
    const std::string registry = fmt::format("api-int.{}:22625", config.at("/spec/dns/spec/baseDomain").str());
    expect_that(auths_in(pull)[registry]["auth"].str() == base64_encode("openshift:" + password), pull,
                "hold the password");
    if (home.find("ClusterVersion", "version")) expect(release, "/status/releases/0/image", "release");
  }

 private:
  int salts_ = 0;
};

}  // namespace

std::unique_ptr<Workload> release_image_workload(const Workload::Stage& stage) {
  return std::make_unique<ReleaseImage>(stage);
}

}  // namespace reckon::sim
