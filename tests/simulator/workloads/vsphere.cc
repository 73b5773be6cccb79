// VSphereClusters with every source of credentials, and a stand-in for vCenter.
#include "controllers/vsphere/vsphere.h"

#include <fmt/core.h>

#include "reckon/text.h"
#include "tests/simulator/workload.h"

namespace reckon::sim {
namespace {

constexpr std::string_view kIdentity = R"(
{apiVersion: v1, kind: Namespace, metadata: {name: vs, labels: {team: a}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereClusterIdentity
metadata: {name: shared}
spec: {secretName: shared, allowedNamespaces: {selector: {matchLabels: {team: a}}}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: capv-system, name: shared}, stringData: {username: u, password: CANARYCANARYCANARY}}
)";

constexpr std::string_view kCluster = R"(
---
{{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {{namespace: vs, name: {0}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereCluster
metadata: {{namespace: vs, name: {0}, ownerReferences: [{{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: {0}}}]}}
spec: {{server: up, identityRef: {1}}}
)";

constexpr std::string_view kSecret = R"(
---
{{apiVersion: v1, kind: Secret, metadata: {{namespace: vs, name: {}}}, stringData: {{username: u, password: CANARYCANARYCANARY}}}}
)";

constexpr std::string_view kEdits = R"(
VSphereCluster:
  /spec/server: [up, up, down]
  /spec/thumbprint: [AA, null]
  /metadata/annotations/cluster.x-k8s.io~1paused: ["true", null, null]
Cluster:
  /spec/paused: [true, false, false]
Secret:
  /stringData/password: [CANARYCANARYCANARY, CANARYCANARYCANARY, wrongCANARYCANARYCANARY]
Namespace:
  /metadata/labels/team: [a, a, b]
)";

constexpr std::string_view kCalm = R"(
VSphereCluster: {/metadata/annotations/cluster.x-k8s.io~1paused: null}
Cluster: {/spec/paused: false}
)";

class VSphere final : public Workload {
 public:
  using Workload::Workload;

  Script script() override {
    std::string objects(kIdentity);
    objects += fmt::format(kCluster, "by-identity", "{kind: VSphereClusterIdentity, name: shared}");
    objects += fmt::format(kCluster, "by-file", "~");
    // Now and then enough Secrets that some must share a watch.
    for (int left = world.chance(6) ? 32 : 1; left > 0; --left) {
      const std::string name = fmt::format("own{}", left);
      objects +=
          fmt::format(kSecret, name) + fmt::format(kCluster, name, fmt::format("{{kind: Secret, name: {}}}", name));
    }
    Script script{
        .controller = "vsphere", .objects = objects, .edits = kEdits, .calm = kCalm, .undeletable = {"Namespace"}};
    for (const char* version : {"infrastructure.cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta2"}) {
      if (world.chance(50)) script.versions.emplace_back(version);
    }
    return script;
  }

  Value answer(const Key& question) override {
    if (question.kind() == vsphere::kCredentialsFile.name) return Value::object({{"revision", 1}});
    const Value arguments = question_arguments(question);
    const bool accepted = arguments["file"] || question_secret(question)["password"].str() == base64_encode(kCanary);
    if (arguments["server"].str() != "up" || !accepted) return Value::object({{"error", "cannot log in"}});
    return Value::object({{"version", world.calm ? "8.0.2" : "7.0.3"}});
  }

  void check_change(const Registry::Change& change) override {
    if (change.key.kind() != "Secret") return;
    if (change.after) expect_unchanged(change, "/data");
    if (!change.after && !change.before.at("/metadata/ownerReferences"))
      world.violate("nothing foreign is lost", "nobody had claimed " + change.key.to_string());
  }

  void check_settled() override {
    for (const Value& cluster : home.all("VSphereCluster")) {
      if (is_deleting(cluster)) continue;
      const bool works = cluster.at("/spec/server").str() == "up" && has_credentials(cluster);
      expect(cluster, "/status/conditions/[type=VCenterAvailable]/status", works ? "True" : "False");
      if (works) expect(cluster, "/status/vCenterVersion", "8.0.2");
      expect_that(cluster.at("/metadata/finalizers").size() == 1, cluster, "have reckon's finalizer");
    }
  }

  // The finalizer keeps a Secret for as long as its claimant needs it.
  bool may_stay_terminating(const Value& object) override {
    const std::string_view name = name_in(object);
    return object["kind"].str() == "Secret" &&
           (home.find("VSphereCluster", name).at("/spec/identityRef/name").str() == name ||
            home.find("VSphereClusterIdentity", name).at("/spec/secretName").str() == name);
  }

 private:
  bool has_credentials(const Value& cluster) const {
    const Value reference = cluster.at("/spec/identityRef");
    if (!reference.is_object()) return true;
    const bool allowed =
        reference["kind"].str() == "Secret" || (home.find("VSphereClusterIdentity", "shared") &&
                                                home.find("Namespace", "vs").at("/metadata/labels/team").str() == "a");
    return allowed && secret_text(home.find("Secret", reference["name"].str()), "password") == kCanary;
  }
};

}  // namespace

std::unique_ptr<Workload> vsphere_workload(const Workload::Stage& stage) { return std::make_unique<VSphere>(stage); }

}  // namespace reckon::sim
