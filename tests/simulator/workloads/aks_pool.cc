// Node pools, with Azure Service Operator, the autoscaler and a workload cluster's Nodes.
#include <fmt/core.h>

#include <set>

#include "tests/simulator/workload.h"

namespace reckon::sim {
namespace {

constexpr std::string_view kAgentPool = "ManagedClustersAgentPool";
constexpr std::string_view kPolicy = "/metadata/annotations/serviceoperator.azure.com~1reconcile-policy";

constexpr std::string_view kCluster = R"(
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {namespace: aks, name: shop}
spec: {controlPlaneRef: {name: shop}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {namespace: aks, name: shop}
spec: {subscriptionID: s, resourceGroupName: shop, nodeResourceGroupName: nodes}
status: {initialized: true}
---
apiVersion: v1
kind: Secret
metadata: {namespace: aks, name: shop-kubeconfig}
stringData:
  value: '{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
    clusters: [{name: c, cluster: {server: "https://shop.invalid"}}], users: [{name: u, user: {token: CANARYCANARYCANARY}}]}'
)";

constexpr std::string_view kPool = R"(
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {{namespace: aks, name: {0}, ownerReferences: [{{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, name: shop}}]}}
spec: {{replicas: 2, template: {{spec: {{version: v1.30.4}}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata: {{namespace: aks, name: {0}, ownerReferences: [{{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool, name: {0}}}]}}
spec: {{mode: User, sku: small}}
)";

constexpr std::string_view kEdits = R"(
AzureManagedMachinePool:
  /spec/mode: [User, System]
  /spec/sku: [small, large]
  /spec/maxPods: [30, 110, null]
  /spec/nodeLabels: [{a: b}, {a: c, d: e}, null]
  /spec/enableUltraSSD: [true, null]
  /spec/taints: [[{key: work, value: batch, effect: NoSchedule}], null]
  /spec/scaling: [{minSize: 1, maxSize: 5}, null]
  /spec/spotMaxPrice: [125m, nonsense, null]
  /metadata/annotations/cluster.x-k8s.io~1paused: ["true", null, null]
MachinePool:
  /spec/replicas: [0, 1, 3]
  /spec/template/spec/version: [v1.30.4, v1.31.1]
Cluster:
  /spec/paused: [true, false, false, false]
AzureManagedControlPlane:
  /spec/enablePreviewFeatures: [true, false]
ManagedClustersAgentPool:
  /status/count: [1, 4]
  /spec/vmSize: [tampered]
  /spec/upgradeSettings: [{maxSurge: "1"}]
Secret:
  /stringData/value:
    - '{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
       clusters: [{name: c, cluster: {server: "https://shop.invalid"}}], users: [{name: u, user: {token: 2CANARYCANARYCANARY}}]}'
    - 'CANARYCANARYCANARY: ['
)";

constexpr std::string_view kCalm = R"(
AzureManagedMachinePool: {/spec/spotMaxPrice: null, /metadata/annotations/cluster.x-k8s.io~1paused: null}
Cluster: {/spec/paused: false}
)";

class AksPool final : public Workload {
 public:
  using Workload::Workload;

  Script script() override {
    std::string objects(kCluster);
    for (int64_t left = world.between(1, 3); left > 0; --left)
      objects += fmt::format(kPool, fmt::format("pool{}", left));
    Script script{"aks-pool", objects, kEdits, kCalm, {kAgentPool}, {kAgentPool}};
    for (const char* version : {"cluster.x-k8s.io/v1beta2", "containerservice.azure.com/v1api20250801"}) {
      if (world.chance(50)) script.versions.emplace_back(version);
    }
    return script;
  }

  // One field gets a default that the pool would remove, and one is pruned.
  Value with_defaults(const Value& object) override {
    if (object["kind"].str() != kAgentPool) return object;
    return object.with("/spec/osDiskType", object.at("/spec/osDiskType").or_else("Managed"))
        .without("/spec/enableUltraSSD");
  }

  void run_neighbours() override {
    std::set<std::string> wanted_nodes;
    for (const Value& agent_pool : home.all(kAgentPool)) {
      const Value reported = home.put(as_azure_reports(agent_pool));
      if (is_deleting(reported)) continue;
      for (int64_t i = 0; i < reported.at("/status/count").integer(); ++i) {
        const std::string name = *wanted_nodes.insert(fmt::format("{}-{}", name_in(reported), i)).first;
        const Value labels = Value::object(
            {{"kubernetes.azure.com/agentpool", name_in(reported)}, {"kubernetes.azure.com/cluster", "nodes"}});
        remote.put(Value::object({{"apiVersion", "v1"},
                                  {"kind", "Node"},
                                  {"metadata", Value::object({{"name", name}, {"labels", labels}})},
                                  {"spec", Value::object({{"providerID", name}})}}));
      }
    }
    for (const Value& node : remote.all("Node")) {
      if (!wanted_nodes.contains(std::string(name_in(node)))) remote.remove(node);
    }
  }

  void check_change(const Registry::Change& change) override {
    if (change.key.kind() == kAgentPool && change.before && change.after)
      expect_unchanged(change, "/spec/upgradeSettings");
    if (change.key.kind() == "MachinePool") expect_unchanged(change, "/spec/template");
  }

  void check_settled() override {
    if (!home.find("Cluster", "shop") || !home.find("AzureManagedControlPlane", "shop")) return;
    for (const Value& pool : home.all("AzureManagedMachinePool")) {
      if (!is_deleting(pool)) check_pool(pool);
    }
  }

 private:
  static Value as_azure_reports(const Value& agent_pool) {
    const Value finalizers = agent_pool.at("/metadata/finalizers");
    const Value ours = "serviceoperator.azure.com/finalizer";
    if (is_deleting(agent_pool)) {
      const size_t index = std::ranges::find(finalizers.children(), ours) - finalizers.children().begin();
      return finalizers.contains(ours) ? agent_pool.with("/metadata/finalizers", finalizers.with_item(index, {}))
                                       : agent_pool;
    }
    const Value autoscaling = agent_pool.at("/spec/enableAutoScaling");
    const Value scaled = autoscaling.is_true() ? agent_pool.at("/status/count") : Value();
    const Value ready = Value::object(
        {{"type", "Ready"}, {"status", "True"}, {"observedGeneration", agent_pool.at("/metadata/generation")}});
    return agent_pool.with("/metadata/finalizers", finalizers.contains(ours) ? finalizers : finalizers.appended(ours))
        .with("/status", Value::object({{"conditions", Value::array({ready})},
                                        {"enableAutoScaling", autoscaling},
                                        {"count", scaled.or_else(agent_pool.at("/spec/count"))}}));
  }

  void check_pool(const Value& pool) {
    const Value machine_pool = home.find("MachinePool", name_in(pool));
    const Value agent_pool = home.find(kAgentPool, name_in(pool));
    expect(agent_pool, "/metadata/ownerReferences/0/uid", uid_in(pool));
    expect(agent_pool, kPolicy, "manage");
    expect(agent_pool, "/spec/vmSize", pool.at("/spec/sku"));
    for (const char* field : {"/spec/mode", "/spec/maxPods", "/spec/nodeLabels"})
      expect(agent_pool, field, pool.at(field));
    expect(agent_pool, "/spec/nodeTaints/0", pool.at("/spec/taints") ? Value("work=batch:NoSchedule") : Value());
    expect(agent_pool, "/spec/maxCount", pool.at("/spec/scaling/maxSize"));
    expect(agent_pool, "/spec/count", machine_pool.at("/spec/replicas"));
    expect_that(pool.at("/metadata/finalizers").size() == 1, pool, "have reckon's finalizer");

    const bool reachable = secret_text(home.find("Secret", "shop-kubeconfig"), "value").starts_with('{');
    expect(pool, "/status/ready", reachable);
    if (!reachable) return;
    Value ids;
    for (int64_t i = 0; i < agent_pool.at("/status/count").integer(); ++i)
      ids = ids.appended(fmt::format("{}-{}", name_in(pool), i));
    expect(pool, "/spec/providerIDList", ids);
    expect(pool, "/status/replicas", ids.size());
  }
};

}  // namespace

std::unique_ptr<Workload> aks_pool_workload(const Workload::Stage& stage) { return std::make_unique<AksPool>(stage); }

}  // namespace reckon::sim
