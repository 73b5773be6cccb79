#include "controllers/aks_pool/aks_pool.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "reckon/scenario.h"
#include "tests/controllers/crds.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kFamily = R"(
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {namespace: a, name: shop, finalizers: [theirs]}
spec: {controlPlaneRef: {name: aks}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {namespace: a, name: aks}
spec: {subscriptionID: sub, resourceGroupName: rg, location: west}
status: {initialized: true}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {namespace: a, name: mp, ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: shop}]}
spec: {replicas: 2, template: {spec: {version: v1.28.5}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata: {namespace: a, name: web, ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachinePool, name: mp}]}
spec: {mode: User, sku: D2}
)";
constexpr std::string_view kKubeconfig =
    "{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: shop-kubeconfig}, data: {value: eA==}}";
constexpr std::string_view kStrayAgentPool = R"(
{apiVersion: containerservice.azure.com/v1api20231001, kind: ManagedClustersAgentPool,
 metadata: {namespace: a, name: web}, spec: {count: 9}})";
constexpr std::string_view kLegacyLabel = "metadata: {labels: {sigs.k8s.io_cluster-api-provider-azure_owned: shop}}";

constexpr std::string_view kPool = "AzureManagedMachinePool/web";
constexpr std::string_view kAgentPool = "ManagedClustersAgentPool/web";
constexpr std::string_view kMachinePool = "MachinePool/mp";
constexpr std::string_view kCluster = "Cluster/shop";
constexpr std::string_view kPlane = "AzureManagedControlPlane/aks";
constexpr std::string_view kPolicy = "/metadata/annotations/serviceoperator.azure.com~1reconcile-policy";
constexpr std::string_view kBlockMove = "/metadata/annotations/clusterctl.cluster.x-k8s.io~1block-move";
constexpr std::string_view kManagedBy = "/metadata/annotations/cluster.x-k8s.io~1replicas-managed-by";
constexpr std::string_view kPreview = "containerservice.azure.com/v1api20230202preview";
constexpr std::string_view kLatest = "containerservice.azure.com/v1api20250801";

class AksPoolWithoutCrds : public ::testing::Test {
 protected:
  void SetUp() override { cluster.given(kFamily); }
  void TearDown() override { EXPECT_THAT(cluster.divergences(), IsEmpty()); }

  // Azure Service Operator's verdict on the present generation.
  void report(std::string_view verdict = "status: 'True'") {
    cluster.patch(kAgentPool, fmt::format("status: {{conditions: [{{type: Ready, observedGeneration: {}, {}}}]}}",
                                          cluster.get(kAgentPool, "/metadata/generation").integer(), verdict));
    cluster.settle();
  }

  void make_ready() {
    cluster.given(kKubeconfig).settle().patch(kAgentPool, "status: {count: 2}");
    report();
    ASSERT_EQ(cluster.get(kPool, "/status/ready"), true);
    cluster.writes();
    cluster.decisions();
  }

  void add_node(std::string_view name, std::string_view id, std::string_view group = "MC_rg_aks_west") {
    const Value labels =
        Value::object({{"kubernetes.azure.com/agentpool", "web"}, {"kubernetes.azure.com/cluster", group}});
    const Value node = yaml("{apiVersion: v1, kind: Node}").with("/metadata/name", name).with("/spec/providerID", id);
    cluster.given_object(node.with("/metadata/labels", labels), cluster_behind("a", "shop-kubeconfig", "value"));
  }

  void refuse(std::string_view kind) {
    cluster.cluster().admission = [kind](const Key& key, const Value& object) {
      return key.kind() == kind ? yaml("{kind: Status, code: 403, reason: Forbidden, message: denied}") : object;
    };
  }

  std::string field(std::string_view type, std::string_view name) const {
    return std::string(cluster.get(kPool, fmt::format("/status/conditions/[type={}]/{}", type, name)).str());
  }

  // "True", "Reason/Severity", or "" if there is no such condition.
  std::string state(std::string_view type) const {
    const std::string status = field(type, "status");
    return status == "False" ? field(type, "reason") + "/" + field(type, "severity") : status;
  }

  Scenario cluster{{aks_pool::controller()}};
};

class AksPool : public AksPoolWithoutCrds {
 protected:
  AksPool() { check_paths(cluster, "aks-pool"); }
};

TEST_F(AksPool, SelectsNodesByTheLabelThatAksMakesOfTheResourceGroup) {
  const std::string sixty_two(62, 'g');
  const std::pair<std::string, std::string> labels[] = {
      {"MC_shop(eu)_aks", "MC_shop-eu-_aks"}, {"nodes(eu)", "nodes-eu-z"},
      {sixty_two + "-west", sixty_two + "z"}, {sixty_two + "_west", sixty_two + "z"},
      {sixty_two + ".west", sixty_two + "z"}, {sixty_two + "(west)", sixty_two + "z"},
      {sixty_two + "west", sixty_two + "w"},  {sixty_two.substr(1) + "_", sixty_two.substr(1) + "_z"},
  };
  make_ready();
  for (const auto& [group, label] : labels) {
    add_node("node", "azure:///" + group, label);
    cluster.patch(kPlane, fmt::format("spec: {{nodeResourceGroupName: '{}'}}", group)).settle();
    EXPECT_EQ(cluster.get(kPool, "/spec/providerIDList"), Value::array({"azure:///" + group}));
    EXPECT_EQ(state("Ready"), "True") << group;
  }
}

TEST_F(AksPool, SaysWhichKindIsNotServedUntilItIs) {
  cluster.patch(kPlane, "status: {initialized: false}");
  for (const std::string_view kind :
       {"MachinePool", "Cluster", "AzureManagedControlPlane", "ManagedClustersAgentPool"}) {
    cluster.fail_sources(kind, kNotServed).settle();
    EXPECT_EQ(state("Ready"), "KindNotServed/Error");
    EXPECT_THAT(field("Ready", "message"), HasSubstr(fmt::format("does not serve {} in", kind)));
    cluster.fail_sources(kind, "").settle();
    EXPECT_FALSE(cluster.get(kPool, "/status/conditions"));
  }
}

TEST_F(AksPool, NamesANewAgentPoolAsTheCapzOfItsVersionDoes) {
  const Value pool = cluster.get(kPool).without("/metadata/uid");
  cluster.given_object(pool.with("/metadata/name", "old.pool")).settle();
  EXPECT_TRUE(cluster.get("ManagedClustersAgentPool/old.pool"));

  const Value converted = cluster.get("ManagedClustersAgentPool/old.pool").with_member("apiVersion", kLatest);
  cluster.given_object(converted).given_object(pool.with("/metadata/name", "new.pool")).settle();
  EXPECT_EQ(cluster.get("ManagedClustersAgentPool/new-pool", "/spec/azureName"), "new.pool");
  EXPECT_FALSE(cluster.get("ManagedClustersAgentPool/old-pool")) << "one that exists keeps its name";
}

TEST_F(AksPool, DetachesALaterAgentPoolWhenTheWholeClusterGoes) {
  cluster.serve(kLatest, "ManagedClustersAgentPool");
  make_ready();
  EXPECT_EQ(cluster.get(kAgentPool, "/apiVersion"), kLatest);
  EXPECT_THAT(cluster.remove(kCluster).remove(kPool).settle().writes(),
              ElementsAre("patch ManagedClustersAgentPool a/web", "patch AzureManagedMachinePool a/web"));
  EXPECT_EQ(cluster.get(kAgentPool, kPolicy), "skip");
  EXPECT_FALSE(cluster.get(kPool));
}

TEST_F(AksPool, ClaimsThePoolThenCreatesAsSkipThenManages) {
  EXPECT_THAT(cluster.settle().writes(),
              ElementsAre("patch AzureManagedMachinePool a/web", "create ManagedClustersAgentPool a/web",
                          "patch-status AzureManagedMachinePool a/web"));
  EXPECT_EQ(cluster.get(kPool, "/spec/subnetName"), "aks");
  EXPECT_EQ(cluster.get(kAgentPool, "/spec/vnetSubnetReference/armId"),
            "/subscriptions/sub/resourceGroups/rg/providers/Microsoft.Network/virtualNetworks/aks/subnets/aks");
  EXPECT_EQ(cluster.get(kAgentPool, kPolicy), "skip");
  EXPECT_EQ(state("Ready"), "Creating/Info") << "waiting for the first report is no failure";
  EXPECT_THAT(cluster.waits_for(kPool), HasSubstr("Azure Service Operator"));
  EXPECT_THAT(cluster.patch(kMachinePool, "spec: {replicas: 0}").settle().writes(), IsEmpty());

  report("status: 'False', reason: AzureResourceNotFound");
  EXPECT_EQ(cluster.get(kAgentPool, kPolicy), "manage");
  EXPECT_EQ(cluster.get(kAgentPool, "/spec/count"), 0);
  report();
  EXPECT_EQ(state("AgentPoolsReady"), "True");
  EXPECT_EQ(state("Ready"), "WaitingForKubeconfig/Info");
  EXPECT_EQ(cluster.get(kPool, "/status/ready"), false);
}

TEST_F(AksPool, WritesNothingUntilItsOwnersAreThereAndSaysWhy) {
  EXPECT_THAT(cluster.patch(kPlane, "status: null").settle().writes(), IsEmpty());
  EXPECT_EQ(cluster.waits_for(kPool), "AzureManagedControlPlane a/aks to be initialized");
  EXPECT_THAT(cluster.patch(kCluster, "spec: {controlPlaneRef: null}").settle().writes(), IsEmpty());
  EXPECT_EQ(cluster.waits_for(kPool), "its Cluster's spec.controlPlaneRef");
  EXPECT_THAT(cluster.remove(kMachinePool).settle().writes(), IsEmpty());
  EXPECT_EQ(cluster.waits_for(kPool), "MachinePool a/mp to exist");
  EXPECT_TRUE(cluster.given(kFamily).settle().get(kAgentPool));
}

TEST_F(AksPool, AVerdictOnAnOlderGenerationDoesNotCount) {
  make_ready();
  cluster.patch(kMachinePool, "spec: {replicas: 5}").settle();
  cluster.patch(kAgentPool, "status: {enableAutoScaling: true}").settle();
  EXPECT_EQ(state("Ready"), "Creating/Info");
  EXPECT_EQ(state("NodesListed"), "");
  EXPECT_EQ(cluster.get(kMachinePool, "/spec/replicas"), 5);
}

TEST_F(AksPool, FollowsTheAutoscalerWithoutPolling) {
  cluster.patch(kPool, "spec: {scaling: {}}");
  make_ready();
  cluster.patch(kAgentPool, "status: {enableAutoScaling: true, count: 0}").settle();
  EXPECT_EQ(cluster.get(kAgentPool, "/spec/count"), 0);
  report();
  EXPECT_EQ(cluster.get(kMachinePool, "/spec/replicas"), 0);
  EXPECT_EQ(cluster.get(kMachinePool, kManagedBy), "true");
  EXPECT_FALSE(cluster.patch(kAgentPool, "status: {enableAutoScaling: false}").settle().get(kMachinePool, kManagedBy));
}

TEST_F(AksPool, AutoscalingWithoutACountLeavesReplicasAlone) {
  make_ready();
  cluster.patch(kAgentPool, "status: {enableAutoScaling: true, count: null}").settle();
  EXPECT_EQ(cluster.get(kMachinePool, kManagedBy), "true");
  EXPECT_EQ(cluster.get(kMachinePool, "/spec/replicas"), 2);
}

TEST_F(AksPool, AzuresMessageReachesReadyVerbatim) {
  make_ready();
  report("status: 'False', reason: Quota, message: '100%s of {} used'");
  EXPECT_EQ(state("Ready"), "Failed/Error");
  EXPECT_EQ(field("Ready", "message"),
            "agentpools failed to create or update. err: resource is not Ready: 100%s of {} used");
}

TEST_F(AksPool, OthersConditionsStayAndCountInTheSummary) {
  make_ready();
  cluster.patch(kPool, "status: {conditions: [{type: Audit, status: 'False', severity: Warning, reason: Late}]}");
  cluster.settle();
  EXPECT_EQ(state("Ready"), "Late/Warning");
  EXPECT_EQ(cluster.get(kPool, "/status/conditions/0/type"), "Ready");
  EXPECT_EQ(cluster.get(kPool, "/status/ready"), true);
}

TEST_F(AksPool, HeartbeatsRunNoReducer) {
  add_node("n1", "azure:///1");
  make_ready();
  cluster.patch(kAgentPool, "status: {provisioningState: Succeeded}")
      .patch(kMachinePool, "status: {readyReplicas: 2}")
      .patch(kCluster, "status: {phase: Provisioned}")
      .patch(kPlane, "status: {ready: true}")
      .patch(kPool, "metadata: {annotations: {note: x}}")
      .patch("Node/n1", "status: {conditions: [{type: Ready, lastHeartbeatTime: now}]}");
  report("status: 'True', message: still fine, lastTransitionTime: later");
  EXPECT_EQ(cluster.advance(kHour).decisions(), 0);
}

TEST_F(AksPool, SomeoneElsesAgentPoolIsJudgedButNeverWritten) {
  cluster.given(kStrayAgentPool);
  report("status: 'False', reason: Quota");
  EXPECT_EQ(state("AgentPoolsReady"), "Failed/Error");
  const Value before = cluster.get(kAgentPool);
  cluster.patch(kCluster, "spec: {paused: true}").settle().patch(kCluster, "spec: {paused: false}").remove(kPool);
  EXPECT_FALSE(cluster.settle().get(kPool));
  EXPECT_EQ(cluster.get(kAgentPool), before);
}

TEST_F(AksPool, ALegacyAgentPoolIsAdoptedUnlessItHasAnotherController) {
  cluster.given(kStrayAgentPool).patch(kAgentPool, kLegacyLabel);
  cluster.patch(kAgentPool, "metadata: {ownerReferences: [{apiVersion: x/v1, kind: X, name: x, controller: true}]}");
  report();
  EXPECT_THAT(field("AgentPoolsReady", "message"), HasSubstr("failed to set owner ref"));
  EXPECT_EQ(cluster.get(kAgentPool, "/spec/count"), 9);
  cluster.patch(kAgentPool, "metadata: {ownerReferences: [{apiVersion: x/v1, kind: X, name: x}]}").settle();
  EXPECT_EQ(cluster.get(kAgentPool, "/spec/count"), 2);
  EXPECT_EQ(cluster.get(kAgentPool, "/metadata/ownerReferences").size(), 2);
}

TEST_F(AksPool, PatchesBeatTheTableButNotTheNameOrThePolicy) {
  cluster.patch(kPool, R"(spec: {asoManagedClustersAgentPoolPatches: ['{"spec": {"count": 6, "vmSize": null}}',
      "metadata:\n name: x\n labels: {a: b}\n annotations: {serviceoperator.azure.com/reconcile-policy: detach}"]})");
  make_ready();
  EXPECT_EQ(cluster.get(kAgentPool, "/spec/count"), 6);
  EXPECT_FALSE(cluster.get(kAgentPool, "/spec/vmSize"));
  EXPECT_EQ(cluster.get(kAgentPool, "/metadata/labels/a"), "b");
  EXPECT_EQ(cluster.get(kAgentPool, kPolicy), "manage");

  cluster.patch(kPool, "spec: {asoManagedClustersAgentPoolPatches: ['{']}").settle();
  EXPECT_THAT(field("Ready", "message"), HasSubstr("patch at index 0"));
  EXPECT_EQ(cluster.get(kAgentPool, "/spec/count"), 6);
}

TEST_F(AksPool, PathsAreCheckedAgainstTheCrds) {
  cluster.patch(kPool, "spec: {asoManagedClustersAgentPoolPatches: ['spec: {cuont: 1}']}");
  EXPECT_THAT([&] { cluster.settle(); }, throws_unknown_path("writes /spec/cuont of ManagedClustersAgentPool"));
}

TEST_F(AksPoolWithoutCrds, APrunedFieldCausesNeitherWritesNorALastingCreating) {
  cluster.cluster().admission = [](const Key&, const Value& object) { return object.without("/spec/novel"); };
  cluster.patch(kPool, "spec: {asoManagedClustersAgentPoolPatches: ['spec: {novel: 1}']}");
  make_ready();
  EXPECT_THAT(cluster.restart().advance(kHour).writes(), IsEmpty());
}

TEST_F(AksPool, RefusalsAreReportedAndRetried) {
  refuse("ManagedClustersAgentPool");
  cluster.settle();
  EXPECT_EQ(field("Ready", "message"), "agentpools failed to create or update. err: 403 Forbidden: denied");
  refuse("");
  EXPECT_TRUE(cluster.advance(kSecond).get(kAgentPool));
  refuse("ManagedClustersAgentPool");
  cluster.remove(kPool).settle();
  EXPECT_EQ(state("Ready"), "DeletionFailed/Error");
  refuse("");
  EXPECT_FALSE(cluster.advance(kSecond).get(kPool));
}

TEST_F(AksPool, ProviderIdsAreSortedAndWaitForEveryNode) {
  add_node("n1", "azure:///b");
  add_node("n2", "azure:///B");
  add_node("elsewhere", "azure:///c", "another");
  make_ready();
  EXPECT_EQ(cluster.get(kPool, "/spec/providerIDList"), yaml("['azure:///B', 'azure:///b']"));
  EXPECT_EQ(cluster.get(kPool, "/status/replicas"), 2);
  add_node("n3", "");
  cluster.patch(kAgentPool, "status: {count: 3}").settle();
  EXPECT_EQ(state("Ready"), "WaitingForNodes/Info");
  EXPECT_EQ(cluster.get(kPool, "/spec/providerIDList").size(), 2);
  EXPECT_EQ(cluster.get(kPool, "/status/replicas"), 2);
  cluster.remove("Node/n1").remove("Node/n2").remove("Node/n3").settle();
  EXPECT_FALSE(cluster.get(kPool, "/spec/providerIDList"));
  EXPECT_EQ(cluster.get(kPool, "/status/replicas"), 3);
}

TEST_F(AksPool, TheResourceGroupIsCutToALabelAndCannotExtendTheSelector) {
  add_node("n1", "azure:///1", std::string(63, 'g'));
  cluster.patch(kPlane, "spec: {nodeResourceGroupName: " + std::string(70, 'g') + "}");
  make_ready();
  EXPECT_EQ(cluster.get(kPool, "/spec/providerIDList").size(), 1);
  cluster.patch(kPlane, "spec: {nodeResourceGroupName: 'a,b'}").settle();
  EXPECT_THAT(field("NodesListed", "message"), HasSubstr("no label value"));
}

TEST_F(AksPool, AFailingNodeListIsExplainedAndARestartChangesNothing) {
  make_ready();
  const std::pair<std::string_view, std::string_view> states[] = {{kKubeconfigInvalid, "KubeconfigInvalid/Error"},
                                                                  {kUnreachable, "WorkloadClusterUnreachable/Warning"},
                                                                  {"", "True"}};
  for (const auto& [reason, expected] : states) {
    cluster.fail_sources("Node", reason).settle();
    EXPECT_EQ(state("NodesListed"), expected);
    EXPECT_THAT(cluster.restart().settle().writes(), IsEmpty());
  }
  EXPECT_THAT(cluster.patch("Secret/shop-kubeconfig", "data: {value: eQ==}").settle().writes(), IsEmpty());
}

TEST_F(AksPool, AnUnreadableSecretHoldsUpNoUpdate) {
  cluster.fail_sources("Secret", kForbidden).settle();
  report();
  EXPECT_THAT(field("NodesListed", "message"), HasSubstr("cannot read Secret shop-kubeconfig"));
  EXPECT_EQ(cluster.patch(kMachinePool, "spec: {replicas: 7}").settle().get(kAgentPool, "/spec/count"), 7);
}

TEST_F(AksPool, PreviewSelectsThePreviewVersion) {
  cluster.patch(kPlane, "spec: {enablePreviewFeatures: true}");
  make_ready();
  EXPECT_EQ(cluster.get(kAgentPool, "/apiVersion"), kPreview);
  EXPECT_THAT(cluster.restart().settle().writes(), IsEmpty());
}

TEST_F(AksPool, APreviewThatIsNotServedIsExplainedAndBlocksNoDeletion) {
  make_ready();
  cluster.fail_sources("ManagedClustersAgentPool", kNotServed, kPreview);
  cluster.patch(kPlane, "spec: {enablePreviewFeatures: true}").settle();
  EXPECT_EQ(state("Ready"), "Failed/Error");
  EXPECT_THAT(field("Ready", "message"), HasSubstr(kPreview));
  EXPECT_FALSE(cluster.remove(kPool).settle().get(kPool));
  EXPECT_FALSE(cluster.get(kAgentPool));
}

TEST_F(AksPool, PausingNeedsNoAgentPool) {
  cluster.patch(kPool,
                "metadata: {annotations: {cluster.x-k8s.io/paused: '', clusterctl.cluster.x-k8s.io/block-move: x}}");
  EXPECT_THAT(cluster.settle().writes(), ElementsAre("patch AzureManagedMachinePool a/web"));
  EXPECT_FALSE(cluster.get(kPool, kBlockMove));
}

TEST_F(AksPool, APoolDeletedDuringAPauseIsDeletedInAzureToo) {
  make_ready();
  cluster.patch(kAgentPool, "metadata: {finalizers: [aso]}").patch(kCluster, "spec: {paused: true}").settle();
  EXPECT_THAT(cluster.writes(),
              ElementsAre("patch ManagedClustersAgentPool a/web", "patch AzureManagedMachinePool a/web"));
  EXPECT_EQ(cluster.get(kAgentPool, kPolicy), "skip");
  EXPECT_THAT(cluster.remove(kPool).settle().writes(), IsEmpty());
  EXPECT_THAT(cluster.patch(kCluster, "spec: {paused: false}").settle().writes(),
              ElementsAre("patch ManagedClustersAgentPool a/web", "delete ManagedClustersAgentPool a/web",
                          "patch-status AzureManagedMachinePool a/web"));
  EXPECT_EQ(cluster.get(kAgentPool, kPolicy), "manage");
  EXPECT_EQ(state("Ready"), "Deleting/Info");
  EXPECT_FALSE(cluster.patch(kAgentPool, "metadata: {finalizers: null}").settle().get(kPool));
}

TEST_F(AksPool, DeletionNeedsNoOwners) {
  cluster.patch(kPool, "metadata: {finalizers: [theirs]}");
  make_ready();
  cluster.remove(kMachinePool).remove(kPlane).remove(kPool).settle();
  EXPECT_FALSE(cluster.get(kAgentPool));
  EXPECT_EQ(cluster.get(kPool, "/metadata/finalizers"), yaml("[theirs]"));
  EXPECT_EQ(state("Ready"), "Deleted/Info");
}

TEST_F(AksPool, TheAgentPoolIsLeftToAClusterThatIsGoing) {
  make_ready();
  EXPECT_FALSE(cluster.remove(kCluster).remove(kPool).settle().get(kPool));
  EXPECT_TRUE(cluster.get(kAgentPool));
}

TEST(AksWatchFilter, OnlyThePoolNeedsTheLabel) {
  constexpr std::string_view kLabel = "metadata: {labels: {cluster.x-k8s.io/watch-filter: blue}}";
  Scenario cluster({aks_pool::controller()}, [](Settings& settings) { settings.watch_filter = "blue"; });
  check_paths(cluster, "aks-pool");
  EXPECT_THAT(cluster.given(kFamily).patch(kMachinePool, kLabel).settle().writes(), IsEmpty());
  EXPECT_THAT(cluster.patch(kPlane, "status: null").patch(kPool, kLabel).settle().writes(), IsEmpty());
  EXPECT_TRUE(cluster.patch(kPlane, "status: {initialized: true}").settle().get(kAgentPool));
}

}  // namespace
}  // namespace reckon
