// A Cluster that is running, and whose spec reckon cannot honour.
#include "tests/controllers/postgres/story.h"

namespace reckon {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kInvalid = "Invalid cluster definition";
constexpr std::string_view kRefusedField = "spec: {monitoring: {aLaterField: true}}";
constexpr std::string_view kFence = R"(metadata: {annotations: {cnpg.io/fencedInstances: '["db-1"]'}})";

class PostgresRefused : public PostgresStory {
 protected:
  // As reckon_failing_objects counts.
  bool failing() const { return scenario.backs_off("Cluster/db"); }

  void expect_nothing_made_or_deleted() {
    EXPECT_THAT(scenario.writes(),
                Each(Not(::testing::ContainsRegex("^(create|delete) (Pod|Job|PersistentVolumeClaim) "))));
  }
};

TEST_F(PostgresRefused, FailsOverWhateverTheFieldAndBuildsNothing) {
  healthy_cluster();
  for (const std::string_view patch : {
           "spec: {managed: {roles: [{name: postgres}]}}",
           "spec: {inheritedMetadata: {labels: {team: 'not a value'}}}",
           "spec: {instances: 5, imageName: 'pg:14.1'}",
           "spec: {instances: 1, imageName: null, imageCatalogRef: {name: c, major: 15}}",
           "spec: {storage: {size: big}, minSyncReplicas: 1, maxSyncReplicas: 1}",
           "metadata: {annotations: {cnpg.io/hibernation: 'on', kubectl.kubernetes.io/restartedAt: now}}",
           "spec: {certificates: {serverCASecret: absent}}",
       }) {
    change(patch);
    scenario.advance(5 * kMinute);  // The back-off is at its longest, and no more time passes below.
    EXPECT_TRUE(failing()) << patch;
    const std::string old(status("currentPrimary").str());
    crash(old.c_str());
    ASSERT_NE(status("currentPrimary"), old) << patch;
    EXPECT_EQ(role(status("currentPrimary").str()), "primary");
    world.crashed = {};
    run();
    EXPECT_EQ(role(old), "replica");
    EXPECT_EQ(status("phase"), kInvalid);
    EXPECT_EQ(status("image"), "pg:15.1");
    expect_nothing_made_or_deleted();
    EXPECT_THAT(scenario.advance(5 * kMinute).writes(), IsEmpty());
  }
  EXPECT_FALSE(scenario.get("Service/db-rw", "/metadata/labels/team"));
  EXPECT_EQ(scenario.get("Service/db-rw", "/metadata/labels/app.kubernetes.io~1version"), "15");
}

TEST_F(PostgresRefused, ALostPodIsFailedOverAndComesBackOnceTheSpecIsValid) {
  healthy_cluster();
  change(kRefusedField);
  restarting = true;
  scenario.remove("Pod/db-1");
  run();
  EXPECT_EQ(status("currentPrimary"), "db-2");
  EXPECT_FALSE(scenario.get("Pod/db-1"));
  EXPECT_THAT(status("phaseReason").str(),
              AllOf(HasSubstr("spec.monitoring.aLaterField"), HasSubstr("no Pod is made for db-1")));
  change("spec: {monitoring: {aLaterField: null}}");
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_FALSE(failing());
}

TEST_F(PostgresRefused, ItsBackOffDoesNotCarryOverToAFailoversWrites) {
  healthy_cluster();
  change(kRefusedField);
  const Value service = scenario.get("Service/db-ro");
  refused_kind = "Service";
  scenario.remove("Service/db-ro").settle().given_object(service).advance(5 * kMinute);
  int failures = -1;  // A conflict rests the Cluster for 5 ms times two to the power of this.
  scenario.cluster().admission = [&](const Key& /*key*/, const Value& object) {
    if (object.at("/status/targetPrimary") == "pending") failures = scenario.failures("Cluster/db");
    return object;
  };
  crash("db-1");
  EXPECT_EQ(failures, 0);
}

TEST_F(PostgresRefused, ARolloutStopsWhereItIsAndHoldsUpNoFailover) {
  healthy_cluster();
  world.stuck = {"db-1"};
  change("spec: {imageName: 'pg:15.2'}");
  ASSERT_EQ(status("phase"), "Primary instance is being restarted without a switchover");
  change(kRefusedField);
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresRefused, SwitchoversFencingServicesAndRenewalGoOn) {
  healthy_cluster();
  change(kRefusedField);
  EXPECT_EQ(denial(kFence), "");
  EXPECT_THAT(denial("spec: {minSyncReplicas: 1}"), AllOf(HasSubstr("minSyncReplicas"), Not(HasSubstr("aLaterField"))));
  change(kFence);
  EXPECT_THAT(targets, ElementsAre("db-1"));
  change("metadata: {annotations: null}");

  change("status: {targetPrimary: db-2}");
  EXPECT_EQ(role("db-2"), "primary");
  scenario.given("{apiVersion: v1, kind: Node, metadata: {name: node-db-2}, spec: {unschedulable: true}}")
      .remove("Service/db-rw");
  run();
  EXPECT_EQ(role("db-1"), "primary");
  EXPECT_TRUE(scenario.get("Service/db-rw"));
  EXPECT_EQ(status("phase"), kInvalid);

  change("spec: {monitoring: null}");
  scenario.advance(83 * kDay - kHour);
  const Value certificate = scenario.get("Secret/db-server", "/data/tls.crt");
  change(kRefusedField);
  scenario.advance(kHour);
  EXPECT_NE(scenario.get("Secret/db-server", "/data/tls.crt"), certificate);
  EXPECT_EQ(status("secretsResourceVersion/serverSecretVersion"),
            scenario.get("Secret/db-server", "/metadata/resourceVersion"));
}

TEST_F(PostgresRefused, NoDrainBeginsASwitchoverThatTheInstanceManagersWouldIgnore) {
  healthy_cluster();
  change("spec: {postgresql: {parameters: {port: '1'}}, aLaterField: 1}");
  scenario.given("{apiVersion: v1, kind: Node, metadata: {name: node-db-1}, spec: {unschedulable: true}}");
  run();
  EXPECT_EQ(role("db-1"), "primary");
  change("spec: {postgresql: {parameters: {port: null}}}");
  EXPECT_EQ(role("db-2"), "primary");
  EXPECT_EQ(status("phase"), kInvalid);
}

TEST_F(PostgresRefused, AnInheritedLabelThatAPolicyForbidsKeepsNoRoleFromMoving) {
  healthy_cluster();
  scenario.cluster().admission = [&](const Key& /*key*/, const Value& object) {
    return object.at("/metadata/labels/team") ? yaml("{kind: Status, code: 403, reason: Forbidden, message: no}")
                                              : object;
  };
  change("spec: {inheritedMetadata: {labels: {team: shop}}}");
  crash("db-1");
  EXPECT_EQ(role("db-2"), "primary");
  EXPECT_TRUE(failing());
}

TEST_F(PostgresRefused, TheInstancesKeepTheirSecretsAndServices) {
  healthy_cluster("managed: {roles: [{name: r, passwordSecret: {name: theirs}}]}");
  change("spec: {aLaterField: 1, managed: {roles: null, services: {disabledDefaultServices: [ro]}}}");
  EXPECT_TRUE(scenario.get("Role/db", "/rules/1/resourceNames").contains("theirs"));
  EXPECT_TRUE(scenario.get("Service/db-ro"));
}

TEST_F(PostgresRefused, LostDefaultsAndALostStatusAreRestored) {
  healthy_cluster();
  change("{spec: {minSyncReplicas: 1, probes: null}, status: null}");
  EXPECT_TRUE(scenario.get("Cluster/db", "/spec/probes/liveness/isolationCheck"));
  EXPECT_EQ(status("currentPrimary"), "db-1");
  EXPECT_EQ(status("phase"), kInvalid);
}

TEST_F(PostgresRefused, DefaultsThatTheApiServerRefusesHoldUpNoFailover) {
  healthy_cluster();
  scenario.cluster().admission = [&](const Key& key, const Value& object) {
    const bool denied = key.kind() == "Cluster" && object.at("/spec/probes");
    return denied ? yaml("{kind: Status, code: 403, reason: Forbidden, message: no}") : object;
  };
  change("spec: {probes: null}");
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("cannot be given its defaults"));
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresRefused, OneThatNeverStartedGetsNothing) {
  create_cluster("aLaterField: 1");
  run();
  EXPECT_THAT(scenario.writes(), ElementsAre("patch-status Cluster a/db"));
  EXPECT_TRUE(failing());
}

TEST_F(PostgresRefused, VolumesForWalAndTablespacesCannotBeDropped) {
  healthy_cluster("{walStorage: {size: 2Gi}, tablespaces: [{name: _Big_One, storage: {size: 1Gi}}]}");
  EXPECT_THAT(denial("spec: {walStorage: null}"), HasSubstr("spec.walStorage: cannot be removed"));
  EXPECT_THAT(denial("spec: {walStorage: {size: 1Gi}}"), HasSubstr("spec.walStorage.size: cannot shrink"));
  EXPECT_THAT(denial("spec: {tablespaces: []}"), HasSubstr("spec.tablespaces: cannot be removed"));

  change("spec: {walStorage: null, tablespaces: null, imageName: 'pg:15.2'}");
  EXPECT_EQ(status("instanceNames"), yaml("[db-1, db-2, db-3]"));
  EXPECT_EQ(status("phase"), kInvalid);
  EXPECT_THAT(status("phaseReason").str(), AllOf(HasSubstr("spec.walStorage: is missing, but volume db-1-wal"),
                                                 HasSubstr("spec.tablespaces: is missing")));
  EXPECT_EQ(denial("spec: {walStorage: {size: 2Gi}}"), "");
  scenario.remove("Pod/db-1");
  run();
  EXPECT_EQ(status("currentPrimary"), "db-2");
  expect_nothing_made_or_deleted();
}

}  // namespace
}  // namespace reckon
