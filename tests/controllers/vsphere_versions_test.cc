// Expected values are model-derived from CAPV's source at commit 111a1ba9bc52.
#include "tests/controllers/vsphere_story.h"

namespace reckon {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class VSphereV1Beta2 : public VSphere {
 protected:
  VSphereV1Beta2() { version = cluster_version = "v1beta2"; }

  // Each as "type status reason".
  std::vector<std::string> conditions(std::string_view object, std::string_view list = "/status/conditions") const {
    std::vector<std::string> lines;
    for (const Value& item : world.get(object, list).items()) {
      lines.emplace_back(trim(fmt::format("{} {} {}", item["type"].str(), item["status"].str(), item["reason"].str())));
    }
    std::ranges::sort(lines);
    return lines;
  }

  static constexpr std::string_view kA = "VSphereCluster/a";
  static constexpr std::string_view kDeprecated = "/status/deprecated/v1beta1/conditions";
};

TEST_F(VSphereV1Beta2, AClusterIsProvisionedWithBothSetsOfConditions) {
  EXPECT_THAT(cluster("a").settle().writes(),
              ElementsAre("patch VSphereCluster ns/a", "patch-status VSphereCluster ns/a"));
  EXPECT_EQ(world.get(kA, "/status"), yaml(R"(
initialization: {provisioned: true}
vCenterVersion: 7.0.3
conditions:
- {type: Ready, status: 'True', reason: Ready, message: '', observedGeneration: 1, lastTransitionTime: &t '2026-01-01T00:00:00Z'}
- {type: VCenterAvailable, status: 'True', reason: Available, message: '', observedGeneration: 1, lastTransitionTime: *t}
- {type: Paused, status: 'False', reason: NotPaused, message: '', observedGeneration: 1, lastTransitionTime: *t}
deprecated:
  v1beta1:
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: *t}
    - {type: VCenterAvailable, status: 'True', lastTransitionTime: *t})"));
}

TEST_F(VSphereV1Beta2, ConditionsFollowTheGenerationAndKeepTheirTime) {
  const Value before = cluster("a").settle().get(kA, "/status/conditions/[type=Ready]");
  world.advance(kHour).patch(kA, "spec: {server: other}").settle();
  EXPECT_EQ(world.get(kA, "/status/conditions/[type=Ready]"), before.with_member("observedGeneration", 2));
}

TEST_F(VSphereV1Beta2, AnOutageDoesNotTakeProvisionedBack) {
  cluster("a").settle();
  vcenter = yaml("error: down");
  world.settle();
  EXPECT_THAT(conditions(kA), ElementsAre("Paused False NotPaused", "Ready False NotReady",
                                          "VCenterAvailable False VCenterUnreachable"));
  EXPECT_EQ(condition(kA, "Ready")["message"], "* VCenterAvailable: down");
  EXPECT_FALSE(condition(kA, "VCenterAvailable")["severity"]);
  EXPECT_EQ(world.get(kA, kDeprecated).item(0)["severity"], "Error");
  EXPECT_EQ(world.get(kA, "/status/initialization/provisioned"), true);
}

TEST_F(VSphereV1Beta2, AnOddVersionIsNotReadyUntilAGoodOneAppears) {
  vcenter = yaml("version: '8.0'");
  cluster("a").settle();
  EXPECT_THAT(conditions(kA), ElementsAre("ClusterModulesReady False InvalidVCenterVersion", "Paused False NotPaused",
                                          "Ready False NotReady", "VCenterAvailable True Available"));
  EXPECT_THAT(conditions(kA, kDeprecated), ElementsAre("ClusterModulesAvailable False MissingVCenterVersion",
                                                       "Ready True", "VCenterAvailable True"));
  vcenter = yaml("version: 8.0.3");
  world.settle();
  EXPECT_THAT(conditions(kA),
              ElementsAre("Paused False NotPaused", "Ready True Ready", "VCenterAvailable True Available"));
  EXPECT_THAT(conditions(kA, kDeprecated), ElementsAre("Ready True", "VCenterAvailable True"));
}

TEST_F(VSphereV1Beta2, APauseIsReportedAndEndsWithoutWaitingForVCenter) {
  cluster("a", "server: hung").patch("Cluster/a", "spec: {paused: true}");
  EXPECT_THAT(world.settle().writes(), ElementsAre("patch-status VSphereCluster ns/a"));
  EXPECT_THAT(conditions(kA), ElementsAre("Paused True Paused"));
  EXPECT_THAT(sessions(), IsEmpty());
  world.patch("Cluster/a", "spec: {paused: false}").settle();
  EXPECT_THAT(conditions(kA), ElementsAre("Paused False NotPaused"));

  identity("i").patch("VSphereClusterIdentity/i", "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}").settle();
  EXPECT_THAT(conditions("VSphereClusterIdentity/i"), ElementsAre("Paused True Paused"));
}

TEST_F(VSphereV1Beta2, AnIdentityIsAvailableOnceItHasClaimedItsSecret) {
  identity("i", "allowedNamespaces: {}").settle();
  EXPECT_THAT(conditions("VSphereClusterIdentity/i"),
              ElementsAre("Available False SecretNotAvailable", "Paused False NotPaused"));
  secret("capv-system").settle();
  EXPECT_THAT(conditions("VSphereClusterIdentity/i"),
              ElementsAre("Available True Available", "Paused False NotPaused"));
  EXPECT_THAT(conditions("VSphereClusterIdentity/i", kDeprecated),
              ElementsAre("CredentialsAvailable True", "Ready True"));
  EXPECT_EQ(world.get("Secret/s", "/metadata/ownerReferences/0/apiVersion"), "infrastructure.cluster.x-k8s.io/v1beta2");
  EXPECT_EQ(cluster("a", kByIdentity).settle().get(kA, "/status/initialization/provisioned"), true);

  identity("j").settle();
  EXPECT_EQ(condition("VSphereClusterIdentity/j", "Available")["reason"], "SecretAlreadyInUse");
  EXPECT_EQ(world.get("VSphereClusterIdentity/j", kDeprecated).item(0)["reason"], "SecretInUse");
  EXPECT_EQ(world.get("VSphereClusterIdentity/j", "/status/ready"), false);
}

TEST_F(VSphereV1Beta2, ADeletionThatAnotherHoldsUpIsReported) {
  secret("ns");
  cluster("a", kOwnSecret).patch(kA, "metadata: {finalizers: [example.com/hold]}").settle().remove(kA).settle();
  EXPECT_FALSE(world.get("Secret/s"));
  EXPECT_THAT(conditions(kA),
              ElementsAre("Paused False NotPaused", "Ready False NotReady", "VCenterAvailable False Deleting"));
}

TEST_F(VSphere, CAPVAndClusterAPIMayBeAtDifferentVersions) {
  cluster_version = "v1beta2";
  EXPECT_EQ(cluster("a").settle().get("VSphereCluster/a", "/status/ready"), true);
}

class VSphereIn : public VSphere, public testing::WithParamInterface<const char*> {
 protected:
  VSphereIn() { version = cluster_version = GetParam(); }
};

TEST_P(VSphereIn, AClusterSaysThatClustersAreNotServedUntilTheyAre) {
  cluster("a");
  cluster("unowned").remove("Cluster/unowned");
  cluster("going").settle().fail_sources("Cluster", kNotServed).settle();
  for (const char* name : {"VSphereCluster/a", "VSphereCluster/unowned"}) {
    EXPECT_EQ(condition(name, "VCenterAvailable")["reason"], "KindNotServed");
    EXPECT_EQ(condition(name, "Ready")["status"], "False");
  }
  EXPECT_EQ(complaint(), "the cluster does not serve Cluster in cluster.x-k8s.io/v1beta2 or v1beta1");
  EXPECT_FALSE(world.remove("VSphereCluster/going").settle().get("VSphereCluster/going"));
  EXPECT_THAT(world.restart().settle().writes(), IsEmpty());

  world.fail_sources("Cluster", "").settle();
  EXPECT_EQ(condition("VSphereCluster/a", "Ready")["status"], "True");
  EXPECT_FALSE(condition("VSphereCluster/unowned", "Ready") || condition("VSphereCluster/unowned", "VCenterAvailable"));
}

TEST_P(VSphereIn, OnlyAClusterThatNamesAnIdentityNeedsThatKind) {
  cluster("a", kByIdentity);
  cluster("b").fail_sources("VSphereClusterIdentity", kNotServed).settle();
  EXPECT_THAT(complaint(), HasSubstr("does not serve VSphereClusterIdentity"));
  EXPECT_EQ(condition("VSphereCluster/b", "Ready")["status"], "True");
}

INSTANTIATE_TEST_SUITE_P(, VSphereIn, testing::Values("v1beta1", "v1beta2"));

}  // namespace
}  // namespace reckon
