#include "controllers/vsphere/workload.h"

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "controllers/vsphere/kinds.h"
#include "controllers/vsphere/vsphere.h"
#include "reckon/text.h"
#include "reckon/workload.h"

namespace reckon::vsphere {
namespace {

constexpr int kClustersPerTeam = 8;
constexpr std::string_view kHome = "capv-system";
constexpr std::string_view kDeadServer = "down.example.com";

constexpr std::string_view kTeam = R"(
{{apiVersion: v1, kind: Namespace, metadata: {{name: {0}, labels: {{team: {0}}}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereClusterIdentity
metadata: {{name: {0}}}
spec: {{secretName: {0}, allowedNamespaces: {{selector: {{matchLabels: {{team: {0}}}}}}}}}
)";

constexpr std::string_view kOneCluster = R"(
{{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {{namespace: {0}, name: {1}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereCluster
metadata:
  namespace: {0}
  name: {1}
  ownerReferences: [{{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: {1}}}]
spec: {{server: vcenter.example.com, thumbprint: "AA:BB"{2}}}
)";

Value answer(const Key& question) {
  if (question.kind() == kCredentialsFile.name) return Value::object({{"revision", 1}});
  if (question_arguments(question)["server"] == kDeadServer) return Value::object({{"error", "no answer in time"}});
  return Value::object({{"version", "8.0.2"}});
}

// Plays the users, Cluster API and vCenter.
class Clusters {
 public:
  Clusters(Scenario& scenario, const WorkloadOptions& options)
      : scenario_(scenario), options_(options), dice_(options.seed) {}

  void run() {
    scenario_.answerer = answer;
    for (int cluster = 0; cluster < options_.objects; ++cluster) {
      if (cluster % kClustersPerTeam == 0) scenario_.given(fmt::format(kTeam, team(cluster)));
      create(cluster);
    }
    scenario_.settle();
    play_changes(scenario_, options_, [&] { change_something(dice_.below(options_.objects)); }, [] {});
  }

 private:
  static std::string team(int cluster) { return fmt::format("team-{}", cluster / kClustersPerTeam); }
  static Key key(const Kind& kind, int cluster) { return {kind, team(cluster), fmt::format("c{}", cluster)}; }

  // In turn, they use their team's identity, a Secret of their own and the credentials file.
  static bool has_own_secret(int cluster) { return cluster % 3 == 1; }
  static Key secret(int cluster) {
    return has_own_secret(cluster) ? key(kSecret, cluster) : Key(kSecret, kHome, team(cluster));
  }
  static std::string identity_field(int cluster) {
    if (cluster % 3 == 2) return "";
    return fmt::format(", identityRef: {{kind: {}, name: {}}}", has_own_secret(cluster) ? kSecret.kind : kIdentity.kind,
                       secret(cluster).name());
  }

  void create(int cluster) {
    if (const Key named = secret(cluster); !scenario_.cluster().get(named)) {
      scenario_.given(
          fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{namespace: {}, name: {}}}, data: {{username: dQ==, "
                      "password: cA==}}}}",
                      named.ns(), named.name()));
    }
    scenario_.given(fmt::format(kOneCluster, team(cluster), key(kCluster, cluster).name(), identity_field(cluster)));
  }

  void change_something(int cluster) {
    const int dice = dice_.below(100);
    const int number = dice_.below(100'000);
    if (!scenario_.cluster().get(key(kVSphereCluster, cluster))) {
      create(cluster);
    } else if (dice < 55) {
      set_field(scenario_, key(kCluster, cluster), "/status/observedGeneration", number);
    } else if (dice < 70) {
      set_field(scenario_, secret(cluster), "/data/password", base64_encode(std::to_string(number)));
    } else if (dice < 85) {
      const std::string server = fmt::format("vcenter-{}.example.com", number % 20);
      set_field(scenario_, key(kVSphereCluster, cluster), "/spec/server", number % 5 == 0 ? kDeadServer : server);
    } else if (dice < 92) {
      set_field(scenario_, key(kCluster, cluster), "/spec/paused", number % 4 == 0);
    } else if (dice < 99) {
      set_field(scenario_, secret(cluster), "/metadata/ownerReferences", {});
    } else {
      scenario_.cluster().remove(key(kVSphereCluster, cluster), scenario_.now());
    }
  }

  Scenario& scenario_;
  WorkloadOptions options_;
  Dice dice_;
};

}  // namespace

void play_clusters(Scenario& scenario, const WorkloadOptions& options) { Clusters(scenario, options).run(); }

}  // namespace reckon::vsphere
