#include "reckon/text.h"
#include "tests/controllers/postgres/story.h"

namespace reckon {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kSynchronous = "postgresql: {synchronous: {method: any, number: 1}}";
constexpr std::string_view kUnrecoverable = "Cluster is unrecoverable and needs manual intervention";
constexpr std::string_view kCannotCreate = "Unable to create required cluster objects";

using PostgresFailover = PostgresStory;

TEST_F(PostgresFailover, ElectsTheStandbyWithMostWalAndTheOldPrimaryRejoins) {
  healthy_cluster();
  restarting = true;
  world.lagging = {"db-2"};
  world.commit("a", "db");
  run();
  crash("db-1");
  EXPECT_THAT(targets, ElementsAre("db-1", "pending", "db-3"));
  EXPECT_EQ(status("phaseReason"),
            "Failing over from db-1 to db-3: db-3 (received 0/3000001, replayed 0/3000001), "
            "db-2 (received 0/3000000, replayed 0/3000000), db-1 (silent)");
  EXPECT_EQ(role("db-3"), "primary");

  world.crashed = world.lagging = {};
  run();
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_EQ(role("db-1"), "replica");
  EXPECT_EQ(status("timelineID"), 2);
}

TEST_F(PostgresFailover, HoldsTheMarkerUntilNoStandbyReceivesAndThenUsesFreshPositions) {
  healthy_cluster();
  say("db-3", "{isWalReceiverActive: true, receivedLsn: 0/1}");
  crash("db-1");
  scenario.advance(kHour);
  EXPECT_EQ(status("targetPrimary"), "pending");
  EXPECT_EQ(role("db-1"), "unhealthy");
  say("db-3", "{receivedLsn: 1/0}");  // Greater as a number only.
  run();
  EXPECT_THAT(targets, ElementsAre("db-1", "pending", "db-3"));
}

TEST_F(PostgresFailover, ARoundThatIsNotSteadyElectsNobody) {
  healthy_cluster();
  scenario.answerer = [&](const Key& question) { return world.answer(question).without("/steady"); };
  crash("db-1");
  EXPECT_EQ(status("targetPrimary"), "pending");
}

TEST_F(PostgresFailover, ARestartedStandbyCountsWithWhatItHasReplayed) {
  healthy_cluster();
  say("db-3", "{receivedLsn: null, replayLsn: 0/4000000}");
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-3");
}

TEST_F(PostgresFailover, AnotherDatabaseOrADeposedPrimaryIsNeverElected) {
  healthy_cluster();
  say("db-2", "{systemID: other, receivedLsn: 9/0}");
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-3");

  world.crashed = {};
  say("none", "{}");
  run();
  say("db-1", "{isPrimary: true, timeLineID: 1}");
  crash("db-3");
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresFailover, ARivalThatKeepsUndoingItHoldsNoneOfItsWritesBack) {
  healthy_cluster();
  say("db-2", "isWalReceiverActive: true");
  crash("db-1");
  for (int i = 0; i < 20; ++i) {
    scenario.patch("Pod/db-1", "metadata: {labels: {cnpg.io/instanceRole: primary}}").settle();
    ASSERT_EQ(role("db-1"), "unhealthy") << i;
  }
}

TEST_F(PostgresFailover, AWriteThatIsHeldBackDoesNotDelayItsStart) {
  healthy_cluster();
  for (int i = 0; i < 8; ++i) scenario.patch("Pod/db-3", "metadata: {labels: {cnpg.io/instanceRole: null}}").settle();
  ASSERT_FALSE(role("db-3"));
  crash("db-1");
  EXPECT_NE(status("currentPrimary"), "db-1");
}

TEST_F(PostgresFailover, WithoutOneRivalsOnASecretOrThePrimarysVolumeAreBackedOff) {
  healthy_cluster();
  for (const char* name : {"Secret/db-app", "PersistentVolumeClaim/db-1"}) {
    for (int i = 0; i < 20; ++i)
      scenario.patch(name, "metadata: {labels: {cnpg.io/instanceRole: replica, app.kubernetes.io/managed-by: other}}")
          .settle();
    EXPECT_EQ(scenario.get(name, "/metadata/labels/app.kubernetes.io~1managed-by"), "other") << name;
    scenario.advance(kMinute);
  }
}

TEST_F(PostgresFailover, DefaultsThatAreHeldBackDoNotDelayItsStart) {
  healthy_cluster();
  for (int i = 0; i < 8; ++i) change("spec: {postgresql: {parameters: {archive_mode: null}}}");
  ASSERT_THAT(scenario.waits_for("Cluster/db"), HasSubstr("back-off"));
  crash("db-1");
  EXPECT_NE(status("currentPrimary"), "db-1");
}

TEST_F(PostgresFailover, ASilentStandbyIsPassedOver) {
  healthy_cluster();
  world.unreachable = {"db-2"};
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-3");
}

TEST_F(PostgresFailover, UnderSynchronousReplicationASilentReadyStandbyIsAwaited) {
  healthy_cluster(kSynchronous);
  world.lagging = {"db-3"};
  world.commit("a", "db");
  run();
  world.unreachable = {"db-2"};
  crash("db-1");
  EXPECT_THAT(scenario.waits_for("Cluster/db"), HasSubstr("db-2, which is Ready"));
  world.unreachable = {};
  run();
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresFailover, UnderSynchronousReplicationNoneStartsWhileTheStandbyThatAcknowledgedIsDown) {
  healthy_cluster(kSynchronous);
  world.lagging = {"db-2"};
  world.commit("a", "db");
  run();
  crash("db-3");
  crash("db-1");
  EXPECT_THAT(targets, ElementsAre("db-1"));
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("no failover, since only db-3 may hold"));
  world.crashed = {"db-1"};
  run();
  EXPECT_EQ(status("currentPrimary"), "db-3");
}

TEST_F(PostgresFailover, UnderSynchronousReplicationAStandbyThatGoesDuringTheElectionIsBroughtBack) {
  healthy_cluster(kSynchronous);
  world.lagging = {"db-2"};
  world.commit("a", "db");
  run();
  say("db-2", "isWalReceiverActive: true");
  crash("db-1");
  ASSERT_EQ(status("targetPrimary"), "pending");
  scenario.remove("Pod/db-3");
  world.edit_status = {};
  run();
  EXPECT_EQ(status("currentPrimary"), "db-3");
}

TEST_F(PostgresFailover, WhoeverPrefersAvailabilityGetsOneAllTheSame) {
  healthy_cluster("postgresql: {synchronous: {method: any, number: 1, dataDurability: preferred}}");
  crash("db-3");
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresFailover, AStandbyThatWasPassedOverMustReachTheNewTimelineFirst) {
  healthy_cluster();
  crash("db-3");
  crash("db-1");
  say("db-3", "{timeLineID: 1, receivedLsn: 9/0, isWalReceiverActive: false}");
  world.crashed = {};
  run();
  crash("db-2");
  EXPECT_EQ(status("currentPrimary"), "db-1");

  say("db-3", "receivedLsn: 9/0");
  world.crashed = {};
  run();
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-3");
}

TEST_F(PostgresFailover, ATargetThatKeepsCrashingIsGivenUp) {
  healthy_cluster();
  world.crashed = {"db-1"};
  world.step(scenario.now());
  scenario.settle();
  ASSERT_EQ(status("targetPrimary"), "db-2");
  crash("db-2");
  scenario.advance(4 * kMinute);
  EXPECT_EQ(status("targetPrimary"), "db-2");
  scenario.advance(kMinute);
  run();
  EXPECT_EQ(status("currentPrimary"), "db-3");
}

TEST_F(PostgresFailover, AStandbysFullDiskHoldsUpNone) {
  healthy_cluster();
  scenario.patch("Pod/db-3", "status: {containerStatuses: [{name: postgres, lastState: {terminated: {exitCode: 4}}}]}");
  crash("db-3");
  EXPECT_EQ(status("phase"), "Not enough disk space");
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresFailover, ALoneInstanceThatIsDownIsNotHealthy) {
  healthy_cluster("instances: 1");
  crash("db-1");
  EXPECT_EQ(status("conditions/[type=Ready]/status"), "False");
  EXPECT_EQ(status("phaseReason"), "The primary, db-1, is not Ready");
}

TEST_F(PostgresFailover, ItIsOnAgainOnceTheReplacedPrimaryIsBackThoughAStandbyIsNot) {
  healthy_cluster();
  world.stuck = {"db-1"};
  change("spec: {imageName: 'pg:15.2'}");
  ASSERT_EQ(status("phase"), "Primary instance is being restarted without a switchover");
  world.stuck = {};
  crash("db-3");
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresFailover, ASwitchoverLeavesADeletedVolumeForTheStandbyThatIsAheadNow) {
  healthy_cluster();
  // As in a real poll, a position that moves is no news. Only a new round shows it.
  scenario.answerer = [&](const Key& question) {
    const bool new_round = question_arguments(question).at("/after/phase") == "Switchover in progress";
    const Value answer = world.answer(question);
    return new_round ? answer.with("/pods/db-3/receivedLsn", "9/0") : answer;
  };
  scenario.patch("PersistentVolumeClaim/db-1", "metadata: {finalizers: [kubernetes.io/pvc-protection]}");
  checking = false;  // It is not reckon that deletes the primary's volume.
  scenario.remove("PersistentVolumeClaim/db-1");
  run();
  EXPECT_EQ(status("currentPrimary"), "db-3");
}

TEST_F(PostgresFailover, ScalingDownKeepsTheStandbyThatStreams) {
  healthy_cluster();
  change(R"({spec: {instances: 2}, metadata: {annotations: {cnpg.io/fencedInstances: '["db-2"]'}}})");
  EXPECT_EQ(status("instances"), 3);
  world.lagging = {"db-2"};
  change("metadata: {annotations: null}");
  EXPECT_EQ(status("instanceNames"), yaml("[db-1, db-3]"));
}

TEST_F(PostgresFailover, WithoutAnyStandbyTheTargetGoesBack) {
  healthy_cluster();
  say("db-2", "isWalReceiverActive: true");
  crash("db-1");
  world.edit_status = {};
  world.crashed = {"db-1", "db-2", "db-3"};
  run();
  EXPECT_THAT(targets, ElementsAre("db-1", "pending", "db-1"));
}

TEST_F(PostgresFailover, OurOwnNetworkTroubleCausesNone) {
  healthy_cluster();
  world.unreachable = {"db-1"};
  scenario.advance(kHour);
  world.unreachable = {"db-1", "db-2", "db-3"};
  scenario.advance(kHour);
  EXPECT_EQ(status("phase"), "Instance Status Extraction Error: HTTP communication issue");
  world.unreachable = {};
  run();
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_THAT(targets, ElementsAre("db-1"));
}

TEST_F(PostgresFailover, AFencedPrimaryOrAFullDiskCausesNone) {
  healthy_cluster();
  change(R"(metadata: {annotations: {cnpg.io/fencedInstances: '["db-1"]'}})");
  change("metadata: {annotations: null}");
  scenario.patch("Pod/db-1", "status: {containerStatuses: [{name: postgres, lastState: {terminated: {exitCode: 4}}}]}");
  crash("db-1");
  EXPECT_EQ(status("phase"), "Not enough disk space");
  change("spec: {storage: {size: 2Gi}}");
  EXPECT_EQ(scenario.get("PersistentVolumeClaim/db-1", "/spec/resources/requests/storage"), "2Gi");
  EXPECT_THAT(targets, ElementsAre("db-1"));
}

TEST_F(PostgresFailover, TheDelayIsWaitedOutAndForgotten) {
  healthy_cluster("failoverDelay: 30");
  crash("db-1");
  scenario.advance(20 * kSecond);
  world.crashed = {};
  run();
  EXPECT_FALSE(status("currentPrimaryFailingSinceTimestamp"));
  crash("db-1");
  scenario.advance(29 * kSecond).restart().settle();
  EXPECT_EQ(status("targetPrimary"), "db-1");
  scenario.advance(kSecond);
  EXPECT_EQ(status("targetPrimary"), "db-2");
}

TEST_F(PostgresFailover, TwoPrimariesHoldEverything) {
  healthy_cluster();
  say("db-3", "isPrimary: true");
  change("spec: {instances: 1}");
  EXPECT_EQ(status("instances"), 3);
  EXPECT_EQ(scenario.waits_for("Cluster/db"), "the old primary to stop");
}

TEST_F(PostgresFailover, ASwitchoverThatEndedUnseenMovesTheLabelInOrder) {
  healthy_cluster();
  scenario.patch("Cluster/db", "status: {targetPrimary: db-2}");
  world.step(scenario.now());
  run();
  EXPECT_EQ(role("db-2"), "primary");
  EXPECT_EQ(status("phase"), kHealthy);
  change("status: {targetPrimary: nobody}");
  EXPECT_EQ(status("targetPrimary"), "db-2");
}

TEST_F(PostgresFailover, TheTargetAvoidsDrainedNodes) {
  healthy_cluster();
  scenario.given(R"({apiVersion: v1, kind: Node, metadata: {name: node-db-2}, spec: {unschedulable: true}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-db-1}, spec: {taints: [{key: karpenter.sh/disrupted}]}})");
  run();
  EXPECT_THAT(targets, ElementsAre("db-1", "db-3"));
  EXPECT_THAT(phases, Contains("Switchover in progress"));
}

TEST_F(PostgresFailover, ADrainIsNotCalledOffWhileThePrimarysNodeIsUnread) {
  healthy_cluster();
  // As after a restart: the switchover has its phase but no target, and no Node has been read.
  scenario.given("{apiVersion: v1, kind: Node, metadata: {name: unread}, spec: {unschedulable: true}}")
      .patch("Pod/db-1", "spec: {nodeName: unread}");
  change(R"(status: {phase: Switchover in progress,
                     phaseReason: "Switching over to db-2, because the primary's Node is being drained"})");
  EXPECT_EQ(role("db-2"), "primary");
  EXPECT_THAT(phases, ElementsAre("Switchover in progress", kHealthy));
}

using PostgresInstances = PostgresStory;

TEST_F(PostgresInstances, ComeOneAtATimeAndThenAllIsSilent) {
  create_cluster();
  run();
  std::vector<std::string> created = writes_starting("create ");
  std::erase_if(created, [](const std::string& write) { return write.find_first_of("123") == std::string::npos; });
  EXPECT_THAT(created,
              ElementsAre("create PersistentVolumeClaim a/db-1", "create Job a/db-1-initdb", "create Pod a/db-1",
                          "create PersistentVolumeClaim a/db-2", "create Job a/db-2-join", "create Pod a/db-2",
                          "create PersistentVolumeClaim a/db-3", "create Job a/db-3-join", "create Pod a/db-3"));
  EXPECT_EQ(status("conditions/[type=Ready]/status"), "True");

  EXPECT_FALSE(status("jobCount"));
  scenario.writes();
  EXPECT_THAT(scenario.advance(30 * kDay).writes(), IsEmpty());
  EXPECT_THAT(scenario.restart().settle().writes(), IsEmpty());

  const size_t logged = scenario.record_count();
  scenario.patch("Lease/db", "spec: {holderIdentity: db-1}").settle();
  const size_t after_takeover = scenario.record_count();
  EXPECT_GT(after_takeover, logged);
  scenario.patch("Lease/db", "spec: {renewTime: later}").settle();
  EXPECT_EQ(scenario.record_count(), after_takeover);
}

TEST_F(PostgresInstances, AJobWhoseCreateLandsLateNeverRuns) {
  std::vector<Value> created;
  scenario.cluster().admission = [&](const Key& key, const Value& object) {
    check_invariants();
    if (key.kind() == "Job" && !scenario.cluster().get(key)) created.push_back(object);
    return object;
  };
  healthy_cluster();
  ASSERT_EQ(created.size(), 3);
  for (const Value& job : std::vector(created)) scenario.given_object(job.without("/metadata/uid"));
  run();
  EXPECT_THAT(scenario.writes(), Each(::testing::AnyOf(HasSubstr("delete Job"), HasSubstr("patch-status Cluster"))));
  EXPECT_FALSE(status("jobCount"));
}

TEST_F(PostgresInstances, ScalingDownSparesThePrimaryAndSerialsAreReused) {
  healthy_cluster();
  restarting = true;
  change("status: {targetPrimary: db-3}");
  change("spec: {instances: 2}");
  EXPECT_EQ(status("instanceNames"), yaml("[db-1, db-3]"));
  EXPECT_FALSE(scenario.get("PodDisruptionBudget/db"));
  scenario.given_object(yaml(R"({apiVersion: batch/v1, kind: Job, status: {succeeded: 1}, metadata: {namespace: a,
      name: db-2-join, labels: {cnpg.io/cluster: db, cnpg.io/instanceName: db-2}}})")
                            .with("/metadata/ownerReferences", scenario.get("Pod/db-1", "/metadata/ownerReferences")));
  world.commit("a", "db");
  change("spec: {instances: 3}");
  EXPECT_EQ(world.position("a", "db-2"), 1);  // The old Job's success did not count for the new volume.
  EXPECT_EQ(status("phase"), kHealthy);
}

TEST_F(PostgresInstances, AnInterruptedScaleDownIsFinished) {
  healthy_cluster();
  scenario.patch("Cluster/db", "spec: {instances: 2}").remove("PersistentVolumeClaim/db-3").restart();
  run();
  EXPECT_FALSE(scenario.get("Pod/db-3"));
  EXPECT_EQ(status("instanceNames"), yaml("[db-1, db-2]"));
  EXPECT_EQ(status("phase"), kHealthy);
}

TEST_F(PostgresInstances, ALostJobIsMadeAgainAndAFailedOneStops) {
  world.stuck = {"db-2-join"};
  create_cluster();
  run();
  scenario.patch("Job/db-2-join", "status: {conditions: [{type: Failed, status: 'True'}]}");
  run();
  EXPECT_EQ(status("phase"), kUnrecoverable);
  scenario.remove("Pod/db-1");
  run();
  EXPECT_EQ(role("db-1"), "primary");  // No Job keeps the primary away.
  world.stuck = {};
  scenario.remove("Job/db-2-join");
  run();
  EXPECT_EQ(status("phase"), kHealthy);
}

TEST_F(PostgresInstances, AScaleUpThatIsStuckCanBeTakenBack) {
  healthy_cluster();
  world.stuck = {"db-4-join"};
  change("spec: {instances: 4}");
  ASSERT_TRUE(scenario.get("Job/db-4-join"));
  change("spec: {instances: 3}");
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_FALSE(scenario.get("Job/db-4-join"));
  EXPECT_FALSE(scenario.get("PersistentVolumeClaim/db-4"));
}

TEST_F(PostgresInstances, NoJobRunsOnAVolumeThatMayHoldData) {
  healthy_cluster("instances: 2");
  scenario.patch("PersistentVolumeClaim/db-1", "metadata: {annotations: {cnpg.io/pvcStatus: initializing}}")
      .patch("PersistentVolumeClaim/db-2", "metadata: {annotations: {cnpg.io/pvcStatus: null}}")
      .patch("Pod/db-1", "metadata: {finalizers: null}")
      .patch("Pod/db-2", "metadata: {finalizers: null}")
      .remove("Pod/db-1")
      .remove("Pod/db-2");
  run();
  EXPECT_THAT(writes_starting("create"), ElementsAre("create Pod a/db-1"));
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("whether volume db-2 holds data"));
}

TEST_F(PostgresInstances, AFinishedJobStaysWhileTheListLacksItsUnmarkedVolume) {
  healthy_cluster("instances: 2");
  world.stuck = {"db-3-join"};
  change("spec: {instances: 3}");
  scenario.patch("PersistentVolumeClaim/db-3", "metadata: {labels: {cnpg.io/cluster: null}}")
      .patch("Job/db-3-join", "status: {succeeded: 1}");
  change("spec: {instances: 2}");
  scenario.advance(2 * kMinute);
  run();
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_TRUE(scenario.get("Job/db-3-join"));
  scenario.patch("PersistentVolumeClaim/db-3", "metadata: {annotations: {cnpg.io/pvcStatus: ready}}");
  run();
  EXPECT_FALSE(scenario.get("Job/db-3-join"));
}

TEST_F(PostgresInstances, LostVolumesAreNotReplacedByAnEmptyDatabase) {
  world.stuck = {"db-1-initdb"};
  create_cluster();
  run();
  scenario.remove("Job/db-1-initdb").remove("PersistentVolumeClaim/db-1").writes();
  run();
  EXPECT_EQ(status("phase"), kUnrecoverable);
  EXPECT_THAT(writes_starting("create"), IsEmpty());
}

TEST_F(PostgresInstances, ALostStatusIsRecalledFromTheVolumes) {
  healthy_cluster();
  change("status: {targetPrimary: db-2}");
  for (const char* pod : {"Pod/db-1", "Pod/db-2", "Pod/db-3"}) scenario.remove(pod);
  change("status: null");
  EXPECT_EQ(status("currentPrimary"), "db-2");
  EXPECT_THAT(writes_starting("create Job"), IsEmpty());
}

TEST_F(PostgresInstances, SomeoneElsesObjectsAreLeftAlone) {
  scenario.given("{apiVersion: v1, kind: Service, metadata: {namespace: a, name: db-rw}}")
      .given("{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: db-app}}")
      .given("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: a, name: db-1}}");
  create_cluster();
  run();
  EXPECT_EQ(status("phase"), kCannotCreate);
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("Service db-rw"));
  scenario.remove("Service/db-rw");
  run();
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("PersistentVolumeClaim db-1"));
  EXPECT_THAT(scenario.writes(), Each(Not(::testing::AnyOf(HasSubstr("db-1"), HasSubstr("db-app")))));
}

TEST_F(PostgresInstances, ATakenNameStopsScalingQuietly) {
  healthy_cluster("instances: 1");
  scenario.given("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: a, name: db-2}}");
  change("spec: {instances: 2}");
  EXPECT_EQ(status("phase"), kCannotCreate);
  EXPECT_THAT(scenario.writes(), ElementsAre("patch-status Cluster a/db"));
}

TEST_F(PostgresFailover, ARefusedSupportingObjectHoldsUpNone) {
  healthy_cluster();
  refused_kind = "PodDisruptionBudget";
  scenario.remove("PodDisruptionBudget/db");
  run();
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("cannot write PodDisruptionBudget a/db: 403"));
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
  refused_kind = {};
  world.crashed = {};
  run();
  scenario.advance(2 * kMinute);
  EXPECT_EQ(status("phase"), kHealthy);
}

using PostgresRollout = PostgresStory;

TEST_F(PostgresRollout, AParameterRestartsThePrimaryInPlace) {
  healthy_cluster();
  change("spec: {postgresql: {parameters: {max_connections: '200'}}}");
  EXPECT_THAT(writes_starting("delete"), ElementsAre("delete Pod a/db-3", "delete Pod a/db-2"));
  EXPECT_THAT(phases, Contains("Primary instance is being restarted in-place"));
  EXPECT_EQ(status("phase"), kHealthy);
}

TEST_F(PostgresRollout, AnImageReplacesThePrimaryLastWithoutAFailover) {
  healthy_cluster();
  change("spec: {imageName: 'pg:15.2'}");
  EXPECT_THAT(writes_starting("delete"), ElementsAre("delete Pod a/db-3", "delete Pod a/db-2", "delete Pod a/db-1"));
  EXPECT_THAT(targets, ElementsAre("db-1"));
  EXPECT_EQ(status("phase"), kHealthy);
}

TEST_F(PostgresRollout, BySwitchoverOrUnderSupervision) {
  healthy_cluster("primaryUpdateMethod: switchover");
  restarting = true;
  change("metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}");
  EXPECT_THAT(targets, ElementsAre("db-1", "db-2"));
  change("spec: {primaryUpdateStrategy: supervised, logLevel: debug}");
  EXPECT_EQ(status("phase"), "Waiting for user action");
  change("status: {targetPrimary: db-3}");
  EXPECT_EQ(status("phase"), kHealthy);
}

TEST_F(PostgresRollout, ABadImageStopsAtOneStandbyAndCanBeTakenBack) {
  healthy_cluster();
  const Value second = uid("Pod/db-2");
  world.stuck = {"db-3"};
  change("spec: {imageName: 'pg:15.typo'}");
  change("spec: {imageName: 'pg:15.1'}");
  EXPECT_EQ(scenario.get("Pod/db-3", "/spec/containers/0/image"), "pg:15.1");
  EXPECT_EQ(uid("Pod/db-2"), second);
}

TEST_F(PostgresRollout, AnEarlierMajorVersionIsRefusedAndNothingChanges) {
  healthy_cluster();
  change("spec: {imageName: 'pg:14.1'}");
  EXPECT_THAT(scenario.writes(), Each("patch-status Cluster a/db"));
  EXPECT_EQ(status("pgDataImageInfo/majorVersion"), 15);
  EXPECT_THAT(status("phaseReason").str(), HasSubstr("spec.imageName"));
  change("spec: {imageName: 'pg:15.1'}");
  EXPECT_EQ(status("phase"), kHealthy);
}

using PostgresSecrets = PostgresStory;

TEST_F(PostgresSecrets, CertificatesAreRenewedByATimerAndThePasswordStays) {
  healthy_cluster("{instances: 1, enableSuperuserAccess: true}");
  const Value server = scenario.get("Secret/db-server");
  EXPECT_EQ(status("certificates/expirations/db-server"), "2026-03-31 23:55:00 +0000 UTC");
  EXPECT_THAT(scenario.advance(82 * kDay).writes(), IsEmpty());
  scenario.advance(kDay);
  EXPECT_THAT(writes_starting("patch Secret"),
              ::testing::UnorderedElementsAre(HasSubstr("db-ca"), HasSubstr("db-server"), HasSubstr("db-replication")));
  EXPECT_EQ(scenario.get("Secret/db-server", "/data/tls.key"), server.at("/data/tls.key"));
  EXPECT_EQ(status("secretsResourceVersion/serverSecretVersion"),
            scenario.get("Secret/db-server", "/metadata/resourceVersion"));

  EXPECT_EQ(scenario.get("Secret/db-superuser", "/data/dbname"), base64_encode("*"));
  change("spec: {enableSuperuserAccess: false}");
  EXPECT_FALSE(scenario.get("Secret/db-superuser"));
}

using PostgresKinds = PostgresStory;

TEST_F(PostgresKinds, OneThatOnlySomeObjectsNeedStopsNoOther) {
  for (const char* kind : {"VolumeSnapshot", "Pooler", "Backup", "FailoverQuorum"})
    scenario.fail_sources(kind, kNotServed);
  create_cluster(R"(bootstrap: {recovery: {volumeSnapshots:
      {storage: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: b}}}})",
                 "copy");
  create("ScheduledBackup", "nightly", yaml("{cluster: {name: db}, schedule: '@daily'}"));
  healthy_cluster("backup: {volumeSnapshot: {className: fast}}");
  EXPECT_THAT(scenario.get("Cluster/copy", "/status/phaseReason").str(),
              HasSubstr("Cannot recover from VolumeSnapshot b"));
  EXPECT_THAT(scenario.get("ScheduledBackup/nightly", "/status/error").str(), HasSubstr("does not serve Backup"));
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
}

TEST_F(PostgresKinds, WithoutClustersTheOthersSaySo) {
  scenario.fail_sources("Cluster", kNotServed);
  create("Backup", "b", yaml("{cluster: {name: db}, method: volumeSnapshot}"));
  create("Pooler", "p", yaml("{cluster: {name: db}, pgbouncer: {}}"));
  run();
  EXPECT_THAT(scenario.get("Backup/b", "/status/error").str(), HasSubstr("does not serve Cluster"));
  EXPECT_THAT(scenario.get("Pooler/p", "/status/phaseReason").str(), HasSubstr("does not serve Cluster"));
}

using PostgresMonitoring = PostgresStory;

TEST_F(PostgresMonitoring, CustomQueriesAreGrantedAndTheirVersionsReported) {
  healthy_cluster(R"(monitoring: {customQueriesSecret: [{name: private, key: a}, {name: private, key: b}],
                                  customQueriesConfigMap: [{name: cnpg-default-monitoring, key: queries}]})");
  EXPECT_EQ(scenario.get("Role/db", "/rules/0/resourceNames"), yaml("[cnpg-default-monitoring, db]"));
  EXPECT_EQ(scenario.get("Role/db", "/rules/1/resourceNames"),
            yaml("[db-app, db-ca, db-replication, db-server, db-superuser, private]"));

  scenario.given("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: cnpg-default-monitoring}}")
      .given("{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: private}}")
      .settle()
      .patch("Secret/private", "data: {a: eA==}")
      .settle();
  EXPECT_EQ(status("configMapResourceVersion/metrics/cnpg-default-monitoring"),
            scenario.get("ConfigMap/cnpg-default-monitoring", "/metadata/resourceVersion"));
  EXPECT_EQ(status("secretsResourceVersion/metrics/private"),
            scenario.get("Secret/private", "/metadata/resourceVersion"));

  scenario.fail_sources("ConfigMap", kForbidden);
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
  change("spec: {monitoring: {customQueriesSecret: null, customQueriesConfigMap: null}}");
  EXPECT_EQ(scenario.get("Role/db", "/rules/0/resourceNames"), yaml("[db]"));
  EXPECT_FALSE(status("secretsResourceVersion/metrics"));
}

class PostgresSettings : public PostgresStory {
 protected:
  PostgresSettings()
      : PostgresStory(R"({OPERATOR_NAMESPACE: ops, INHERITED_LABELS: ['team/*', role],
                          capabilities: {securityContextConstraints: true, seccomp: false, volumeSnapshots: false}})") {
  }
};

TEST_F(PostgresSettings, ReachThePods) {
  scenario.given("{apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: cnpg-pull-secret}, data: {k: eA==}}");
  healthy_cluster("{instances: 2, imagePullSecrets: [{name: mine}]}");
  change("metadata: {labels: {team/name: shop, other: x, role: primary}}");
  const Value pod = scenario.get("Pod/db-2");
  EXPECT_FALSE(pod.at("/spec/securityContext"));
  EXPECT_FALSE(pod.at("/spec/containers/0/securityContext/seccompProfile"));
  EXPECT_EQ(pod.at("/metadata/labels/team~1name"), "shop");
  EXPECT_EQ(pod.at("/metadata/labels/role"), "replica");
  EXPECT_FALSE(pod.at("/metadata/labels/other"));
  EXPECT_EQ(scenario.get("ServiceAccount/db", "/imagePullSecrets"), yaml("[{name: db-pull}, {name: mine}]"));
  EXPECT_EQ(scenario.get("Secret/db-pull", "/data/k"), "eA==");
}

TEST_F(PostgresInstances, PathsAreCheckedAgainstTheCrds) {
  create_cluster();
  scenario.patch("Cluster/db", "status: {conditions: [{type: Other, reasn: Odd}]}");  // Written back with ours.
  EXPECT_THAT([&] { run(); }, throws_unknown_path("/reasn of Cluster"));
}

TEST(PostgresInvariants, EachCanFail) {
  Scenario scenario({});
  scenario.given(R"(
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {namespace: a, name: db}, status: {currentPrimary: db-1}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: a, name: db-1, labels: {cnpg.io/cluster: db, cnpg.io/instanceRole: primary}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: a, name: db-2, labels: {cnpg.io/cluster: db, cnpg.io/instanceRole: primary}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: a, name: db-2}, status: {holdsData: true}}
---
{apiVersion: batch/v1, kind: Job, metadata: {namespace: a, name: db-2-join},
 spec: {template: {spec: {volumes: [{name: pgdata, persistentVolumeClaim: {claimName: db-2}}]}}}})");
  EXPECT_THAT(postgres_violations(scenario.cluster()),
              ElementsAre(HasSubstr("two Pods"), HasSubstr("volume is deleted"), HasSubstr("holds data")));
}

}  // namespace
}  // namespace reckon
