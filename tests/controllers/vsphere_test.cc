#include "reckon/json.h"
#include "tests/controllers/vsphere_story.h"

namespace reckon {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

TEST_F(VSphere, StoresItsFinalizerAndThenBecomesReady) {
  EXPECT_THAT(cluster("a").settle().writes(),
              ElementsAre("patch VSphereCluster ns/a", "patch-status VSphereCluster ns/a"));
  EXPECT_EQ(world.get("VSphereCluster/a", "/metadata/finalizers"),
            yaml("[vspherecluster.infrastructure.cluster.x-k8s.io]"));
  EXPECT_EQ(world.get("VSphereCluster/a", "/status"), yaml(R"(
ready: true
vCenterVersion: 7.0.3
conditions:
- {type: Ready, status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z'}
- {type: VCenterAvailable, status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z'})"));
  EXPECT_EQ(sessions().at(0)["arguments"].without("/uid"),
            yaml("{server: vc, keepAlive: 5m0s, checkEvery: 10m0s, file: /etc/capv/credentials.yaml, revision: 1}"));
}

TEST_F(VSphere, AnOutageTakesBackNeitherReadyNorTheVersion) {
  cluster("a").settle();
  vcenter = yaml("error: down");
  cluster("b").settle();
  const Value down = yaml("{status: 'False', reason: VCenterUnreachable, severity: Error, message: down}");
  EXPECT_EQ(condition("VSphereCluster/a", "VCenterAvailable"), down);
  EXPECT_EQ(condition("VSphereCluster/a", "Ready"), down);
  EXPECT_EQ(world.get("VSphereCluster/a", "/status").without("/conditions"),
            yaml("{ready: true, vCenterVersion: 7.0.3}"));
  EXPECT_EQ(world.get("VSphereCluster/b", "/status").without("/conditions"), yaml("{}"));
}

TEST_F(VSphere, LeavesPausedUnownedAndForeignClustersAlone) {
  for (const char* name : {"a", "b", "c", "d", "e"}) cluster(name);
  world.patch("VSphereCluster/a", "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}")
      .patch("VSphereCluster/b", "metadata: {annotations: {cluster.x-k8s.io/managed-by: ''}}")
      .patch("VSphereCluster/c", "metadata: {ownerReferences: null}")
      .patch("Cluster/d", "spec: {paused: true}")
      .remove("Cluster/e");
  EXPECT_THAT(world.settle().writes(), IsEmpty());
  EXPECT_THAT(sessions(), IsEmpty());
  EXPECT_EQ(world.patch("Cluster/d", "spec: {paused: false}").settle().get("VSphereCluster/d", "/status/ready"),
            Value(true));
}

TEST_F(VSphere, EachNewPairInTheFileGetsANewSessionAndEndsTheOld) {
  cluster("a").settle();
  for (const int revision : {2, 3, 4}) {
    file = Value::object({{"revision", revision}});
    world.settle();
    ASSERT_THAT(sessions(), SizeIs(1));
    EXPECT_EQ(sessions()[0].at("/arguments/revision"), Value(revision));
  }
}

TEST_F(VSphere, ABadFileMattersOnlyUntilThereHasBeenAGoodOne) {
  file = yaml("error: it has no password");
  cluster("a").settle();
  EXPECT_THAT(complaint(), HasSubstr("it has no password"));
  EXPECT_THAT(sessions(), IsEmpty());
  file = yaml("revision: 1");
  world.settle().writes();
  file = yaml("{revision: 1, error: it has no password}");
  EXPECT_THAT(world.settle().writes(), IsEmpty());
  EXPECT_EQ(condition("VSphereCluster/a", "Ready"), kTrue);
}

TEST_F(VSphere, OnlyTheFlagAndAnEmptyThumbprintTogetherSkipTheCertificateCheck) {
  cluster("a").settle();
  EXPECT_FALSE(sessions().at(0).at("/arguments/insecure"));
  world.configure("VSPHERE_INSECURE", true);
  world.settle();
  EXPECT_TRUE(sessions().at(0).at("/arguments/insecure").is_true());
  world.patch("VSphereCluster/a", "spec: {thumbprint: 'AA:BB'}").settle();
  EXPECT_FALSE(sessions().at(0).at("/arguments/insecure"));
  EXPECT_EQ(sessions().at(0).at("/arguments/thumbprint"), Value("AA:BB"));
}

TEST_F(VSphere, AHungVCenterDelaysNeitherOthersNorDeletion) {
  cluster("a", "server: hung");
  cluster("b").settle();
  EXPECT_EQ(world.waits_for("VSphereCluster/a"), "vCenter's answer");
  EXPECT_EQ(condition("VSphereCluster/b", "Ready"), kTrue);
  EXPECT_FALSE(world.remove("VSphereCluster/a").settle().get("VSphereCluster/a"));
  EXPECT_THAT(sessions(), SizeIs(1));
}

TEST_F(VSphere, WarnsOfAnOddVersionUntilAGoodOneAppears) {
  cluster("a");
  for (const char* good : {"6.5.0", "9.0.0", "10.1.2-rc.1+b7"}) {
    for (const char* odd : {"", "8.0", "5.5.0", "7.0.3.1", "07.0.0", "v7.0.0", "7.0.0-"}) {
      vcenter = Value::object({{"version", odd}});
      EXPECT_NE(world.settle().get("VSphereCluster/a", "/status/vCenterVersion"), Value(odd));
      EXPECT_EQ(condition("VSphereCluster/a", "ClusterModulesAvailable"),
                yaml("{status: 'False', reason: MissingVCenterVersion, severity: Warning, message: vCenter API version "
                     "not set}"));
      EXPECT_EQ(condition("VSphereCluster/a", "Ready"), kTrue);
    }
    vcenter = Value::object({{"version", good}});
    EXPECT_EQ(world.settle().get("VSphereCluster/a", "/status/vCenterVersion"), Value(good));
    EXPECT_FALSE(condition("VSphereCluster/a", "ClusterModulesAvailable"));
  }
}

TEST_F(VSphere, ClaimsItsSecretAndNeverFallsBackToTheFile) {
  cluster("a", kOwnSecret).settle();
  EXPECT_EQ(complaint(), "Secret ns/s not found");
  EXPECT_THAT(sessions(), IsEmpty());
  secret("ns").settle();
  EXPECT_EQ(world.get("Secret/s", "/metadata/finalizers"), yaml("[vspherecluster/infrastructure.cluster.x-k8s.io]"));
  EXPECT_EQ(world.get("Secret/s", "/metadata/ownerReferences/0").without("/uid"),
            yaml("{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereCluster, name: a}"));
  EXPECT_EQ(sessions().at(0)["secret"], world.get("Secret/s", "/data"));

  EXPECT_THAT(world.log_text(), Not(HasSubstr(base64_encode("canary"))));
  EXPECT_THAT(world.log_text(Scenario::Secrets::kShown), HasSubstr(to_json(sessions().at(0))));
}

TEST_F(VSphere, ReportsASecretThatItMayNotReadOrClaim) {
  secret("ns").fail_sources("Secret", kForbidden);
  cluster("a", kOwnSecret).settle();
  EXPECT_THAT(complaint(), HasSubstr("cannot read Secret ns/s"));
  world.cluster().admission = [](const Key& key, const Value& object) {
    return key.kind() == "Secret" ? yaml("{kind: Status, code: 403, message: denied}") : object;
  };
  world.fail_sources("Secret", "").settle();
  EXPECT_THAT(complaint(), Not(HasSubstr("cannot read")));
  EXPECT_EQ(condition("VSphereCluster/a", "Ready")["status"], Value("False"));
  world.cluster().admission = nullptr;
  world.advance(kMinute);
  EXPECT_EQ(condition("VSphereCluster/a", "Ready"), kTrue);
}

TEST_F(VSphere, DeletesOnlyItsOwnSecretAndNeedsNoCluster) {
  secret("ns");
  cluster("a", kOwnSecret).settle();
  cluster("b", kOwnSecret).settle();
  EXPECT_EQ(complaint("b"), "Secret ns/s belongs to VSphereCluster a");
  EXPECT_FALSE(world.remove("VSphereCluster/b").settle().get("VSphereCluster/b"));
  ASSERT_TRUE(world.get("Secret/s"));
  EXPECT_FALSE(world.get("Secret/s", "/metadata/deletionTimestamp"));

  world.patch("Secret/s",
              "metadata: {finalizers: [identity/infrastructure.cluster.x-k8s.io, "
              "vspherecluster/infrastructure.cluster.x-k8s.io]}");
  world.remove("Cluster/a").remove("VSphereCluster/a").settle();
  EXPECT_FALSE(world.get("VSphereCluster/a"));
  EXPECT_FALSE(world.get("Secret/s"));
}

TEST_F(VSphere, ASecretThatIsGoneCountsAsCleanedUpAndOthersFinalizersStay) {
  secret("ns");
  cluster("a", kOwnSecret).patch("VSphereCluster/a", "metadata: {finalizers: [example.com/hold]}").settle();
  world.patch("Secret/s", "metadata: {finalizers: null}").remove("Secret/s").remove("VSphereCluster/a").settle();
  EXPECT_EQ(world.get("VSphereCluster/a", "/metadata/finalizers"), yaml("[example.com/hold]"));
}

TEST_F(VSphere, ASecretIsLetGoOnceItsClaimantWasRemovedByForce) {
  secret("ns").patch("Secret/s", "metadata: {finalizers: [example.com/hold]}");
  cluster("a", kOwnSecret).settle();
  world.remove("Secret/s").settle();
  EXPECT_EQ(world.get("Secret/s", "/metadata/finalizers").size(), 2);
  world.patch("VSphereCluster/a", "metadata: {finalizers: null}").remove("VSphereCluster/a").restart().settle();
  EXPECT_EQ(world.get("Secret/s", "/metadata/finalizers"), yaml("[example.com/hold]"));
}

TEST_F(VSphere, ASecretThatItsClaimantNoLongerNamesStaysUntilItIsDeleted) {
  secret("capv-system");
  identity("i").settle();
  world.patch("VSphereClusterIdentity/i", "spec: {secretName: other}").settle();
  EXPECT_EQ(world.get("Secret/s", "/metadata/finalizers").size(), 1);
  EXPECT_FALSE(world.remove("Secret/s").settle().get("Secret/s"));
}

TEST_F(VSphere, AClaimThatIsInPlaceCostsNoWrite) {
  secret("ns");
  cluster("a", kOwnSecret).settle();
  ASSERT_TRUE(world.get("Secret/s", "/metadata/labels"));
  EXPECT_FALSE(world.patch("Secret/s", "metadata: {labels: null}").settle().get("Secret/s", "/metadata/labels"));
}

TEST_F(VSphere, AnIdentityServesOnlyTheNamespacesThatItAllows) {
  world.given("{apiVersion: v1, kind: Namespace, metadata: {name: ns}}");
  cluster("a", kByIdentity).settle();
  EXPECT_EQ(complaint(), "VSphereClusterIdentity i not found");
  identity("i").settle();
  EXPECT_THAT(complaint(), HasSubstr("is not ready"));
  secret("capv-system").settle();
  EXPECT_THAT(complaint(), HasSubstr("allows no namespace"));
  world.patch("VSphereClusterIdentity/i", "spec: {allowedNamespaces: {}}").settle();
  EXPECT_EQ(condition("VSphereCluster/a", "Ready"), kTrue);
  world.patch("VSphereClusterIdentity/i", "spec: {allowedNamespaces: {selector: {matchLabels: {team: x}}}}").settle();
  EXPECT_THAT(complaint(), HasSubstr("does not allow namespace ns"));
  EXPECT_THAT(sessions(), IsEmpty());
  world.patch("Namespace/ns", "metadata: {labels: {team: x}}").settle();
  EXPECT_EQ(condition("VSphereCluster/a", "Ready"), kTrue);
  EXPECT_TRUE(world.remove("VSphereCluster/a").settle().get("Secret/s"));
}

TEST_F(VSphere, AnIdentityClaimsItsSecretAndDeletesIt) {
  identity("i").settle();
  EXPECT_EQ(
      condition("VSphereClusterIdentity/i", "Ready"),
      yaml(
          "{status: 'False', reason: SecretNotAvailable, severity: Warning, message: Secret capv-system/s not found}"));
  secret("capv-system").settle();
  EXPECT_EQ(world.get("VSphereClusterIdentity/i", "/metadata/finalizers"),
            yaml("[vsphereclusteridentity/infrastructure.cluster.x-k8s.io]"));
  EXPECT_EQ(world.get("VSphereClusterIdentity/i", "/status/ready"), Value(true));
  EXPECT_EQ(condition("VSphereClusterIdentity/i", "CredentialsAvailable"), kTrue);

  identity("j").patch("VSphereClusterIdentity/j", "status: {ready: true}").settle();
  EXPECT_EQ(condition("VSphereClusterIdentity/j", "Ready").without("/message"),
            yaml("{status: 'False', reason: SecretInUse, severity: Error}"));
  EXPECT_FALSE(world.get("VSphereClusterIdentity/j", "/status/ready"));
  EXPECT_TRUE(world.remove("VSphereClusterIdentity/j").settle().get("Secret/s"));
  EXPECT_FALSE(world.remove("VSphereClusterIdentity/i").settle().get("Secret/s"));
  EXPECT_FALSE(world.get("VSphereClusterIdentity/i"));
}

// Another's condition is written back with ours.
TEST_F(VSphere, PathsAreCheckedAgainstTheCrds) {
  cluster("a").patch("VSphereCluster/a", "status: {conditions: [{type: Other, reasn: Odd}]}");
  EXPECT_THAT([&] { world.settle(); }, throws_unknown_path("/reasn of VSphereCluster"));
  world.patch("VSphereCluster/a", "status: null");
}

}  // namespace
}  // namespace reckon
