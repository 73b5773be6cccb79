#include "controllers/postgres/protocol/questions.h"
#include "tests/controllers/postgres/story.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class PostgresBackup : public PostgresStory {
 protected:
  void SetUp() override { healthy_cluster("{instances: 2, backup: {volumeSnapshot: {className: fast}}}"); }

  void back_up(std::string_view name, std::string_view spec = "{}") {
    create("Backup", name, apply_merge_patch(yaml("{cluster: {name: db}, method: volumeSnapshot}"), yaml(spec)));
    run();
  }

  Value of(std::string_view backup, std::string_view field) const {
    return scenario.get(fmt::format("Backup/{}", backup), fmt::format("/status/{}", field));
  }
  Value fence() const { return scenario.get("Cluster/db", "/metadata/annotations/cnpg.io~1fencedInstances"); }
};

TEST_F(PostgresBackup, OnlineFromAStandbyAndRestored) {
  restarting = true;
  world.commit("a", "db");
  run();
  back_up("b");
  EXPECT_EQ(of("b", "phase"), "completed");
  EXPECT_EQ(of("b", "beginWal"), "000000010000000000000003");
  const Value snapshot = scenario.get("VolumeSnapshot/b");
  EXPECT_EQ(snapshot["spec"], yaml("{source: {persistentVolumeClaimName: db-2}, volumeSnapshotClassName: fast}"));
  EXPECT_EQ(snapshot.at("/metadata/annotations/cnpg.io~1instanceRole"), "replica");
  EXPECT_FALSE(snapshot.at("/metadata/labels/cnpg.io~1instanceRole"));
  EXPECT_EQ(status("conditions/[type=LastBackupSucceeded]/status"), "True");
  EXPECT_EQ(status("lastSuccessfulBackupByMethod/volumeSnapshot"), "2026-01-01T00:01:00Z");

  create_cluster(R"({instances: 1, imageName: 'pg:16.1', bootstrap: {recovery: {volumeSnapshots:
      {storage: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: b}}}}})",
                 "copy");
  run();
  EXPECT_THAT(scenario.waits_for("Cluster/copy"), HasSubstr("needs an image of PostgreSQL 15"));
  scenario.patch("Cluster/copy", "spec: {imageName: 'pg:15.1'}");
  run();
  EXPECT_EQ(scenario.get("Cluster/copy", "/status/phase"), kHealthy);
  EXPECT_EQ(world.position("a", "copy-1"), 1);
}

TEST_F(PostgresBackup, TakesAStandbyThatStreamsOrElseThePrimary) {
  change("spec: {instances: 3}");
  world.lagging = {"db-2"};
  run();
  back_up("b");
  EXPECT_EQ(of("b", "instanceID/podName"), "db-3");
  world.far_behind = {"db-3"};
  run();
  back_up("c");
  EXPECT_EQ(of("c", "instanceID/podName"), "db-1");
  world.far_behind = {};
  world.unreachable = {"db-3"};
  run();
  back_up("d");
  EXPECT_EQ(of("d", "instanceID/podName"), "db-1");
  EXPECT_EQ(of("d", "phase"), "completed");
}

TEST_F(PostgresBackup, OfflineWaitsForAShutdownAndLiftsOnlyItsOwnFence) {
  bool shutting_down = true;
  scenario.answerer = [&](const Key& question) {
    const bool slow = shutting_down && question.kind() == postgres::kControlData.name;
    return slow ? yaml("text: 'Database cluster state: shutting down'") : world.answer(question);
  };
  back_up("b", "online: false");
  EXPECT_EQ(fence(), R"(["db-2"])");
  EXPECT_FALSE(scenario.get("VolumeSnapshot/b"));
  shutting_down = false;
  scenario.settle();
  change(R"(metadata: {annotations: {cnpg.io/fencedInstances: '["db-1","db-2"]'}})");
  EXPECT_EQ(of("b", "phase"), "completed");
  EXPECT_EQ(of("b", "online"), false);
  EXPECT_EQ(scenario.get("VolumeSnapshot/b", "/metadata/annotations/cnpg.io~1onlineBackup"), "false");
  EXPECT_EQ(fence(), R"(["db-1"])");

  back_up("c", "online: false");
  EXPECT_EQ(of("c", "error"), "other instances are fenced");
  EXPECT_EQ(fence(), R"(["db-1"])");
}

TEST_F(PostgresBackup, DeletingOneLiftsItsFenceAndALiftedFenceFailsOne) {
  world.stuck = {"b", "c"};
  back_up("b", "{online: false, target: primary}");
  EXPECT_EQ(fence(), R"(["db-1"])");
  scenario.remove("Backup/b");
  run();
  EXPECT_FALSE(fence());
  EXPECT_THAT(targets, ElementsAre("db-1"));

  back_up("c", "online: false");
  change("metadata: {annotations: {cnpg.io/fencedInstances: null}}");
  EXPECT_THAT(of("c", "error").str(), HasSubstr("fence was lifted"));
}

TEST_F(PostgresBackup, AnOfflineOneThatCutsNothingEndsTheOutageAfterAnHour) {
  world.stuck = {"b"};
  back_up("b", "online: false");
  scenario.advance(59 * kMinute);
  EXPECT_EQ(fence(), R"(["db-2"])");
  scenario.advance(kMinute);
  EXPECT_THAT(of("b", "error").str(), HasSubstr("no snapshot was cut in time"));
  EXPECT_FALSE(fence());
}

TEST_F(PostgresBackup, AFenceThatSomeoneLiftsDuringTheShutdownStaysLifted) {
  scenario.answerer = [&](const Key& question) {
    return question.kind() == postgres::kControlData.name ? Value() : world.answer(question);
  };
  back_up("b", "online: false");
  change("metadata: {annotations: {cnpg.io/fencedInstances: null}}");
  EXPECT_THAT(of("b", "error").str(), HasSubstr("fence was lifted"));
  EXPECT_FALSE(fence());
}

TEST_F(PostgresBackup, ARestoreNeverPairsOneSnapshotsDataWithAnothersLabel) {
  back_up("b");
  back_up("c");
  world.stuck = {"copy-1-snapshot-recovery"};
  create_cluster(R"({instances: 1, bootstrap: {recovery: {volumeSnapshots:
      {storage: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: b}}}}})",
                 "copy");
  run();
  scenario.patch("Cluster/copy", "spec: {bootstrap: {recovery: {volumeSnapshots: {storage: {name: c}}}}}");
  scenario.remove("Job/copy-1-snapshot-recovery");
  run();
  EXPECT_THAT(scenario.waits_for("Cluster/copy"), HasSubstr("made from another source"));
  EXPECT_FALSE(scenario.get("Job/copy-1-snapshot-recovery"));
}

TEST_F(PostgresBackup, AnInvalidClusterStartsNoneButStillLiftsAFence) {
  world.stuck = {"b"};
  back_up("b", "online: false");
  world.stuck = {};
  change("spec: {minSyncReplicas: 1}");
  EXPECT_FALSE(fence());
  back_up("c");
  EXPECT_EQ(of("c", "phase"), "pending");
}

TEST_F(PostgresBackup, OfTwoThatStartedAtOnceOneGoesBackToPending) {
  world.stuck = {"z"};
  back_up("z");
  back_up("a", "online: false");
  scenario.patch("Backup/a", "status: {phase: started, online: false, instanceID: {podName: db-2}}");
  run();
  EXPECT_EQ(of("a", "phase"), "pending");
  EXPECT_FALSE(fence());
  world.stuck = {};
  run();
  EXPECT_EQ(of("z", "phase"), "completed");
  EXPECT_EQ(of("a", "phase"), "completed");
}

TEST_F(PostgresBackup, OneThatStartedUnderAnothersFenceWaitsUntilItIsLifted) {
  world.stuck = {"z"};
  back_up("z", "online: false");
  back_up("a", "online: false");
  change("metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}");
  scenario.remove("Backup/z");
  scenario.patch("Backup/a", "status: {phase: started, online: false, instanceID: {podName: db-2}}");
  run();
  ASSERT_EQ(fence(), R"(["db-2"])");
  EXPECT_EQ(of("a", "phase"), "pending");
  EXPECT_FALSE(scenario.get("VolumeSnapshot/a"));
  change("metadata: {annotations: {cnpg.io/reconciliationLoop: null}}");
  EXPECT_EQ(of("a", "phase"), "completed");
}

TEST_F(PostgresBackup, OneAtATimeAndAnInvalidOneBlocksNothing) {
  world.stuck = {"z"};
  back_up("invalid", "{method: barmanObjectStore, online: true}");
  back_up("z");
  back_up("a");
  EXPECT_EQ(of("invalid", "phase"), "invalid backup definition");
  EXPECT_EQ(of("a", "phase"), "pending");
  EXPECT_EQ(status("conditions/[type=LastBackupSucceeded]/reason"), "BackupStarted");
  world.stuck = {};
  run();
  EXPECT_EQ(of("a", "phase"), "completed");
}

TEST_F(PostgresBackup, PendingWithoutAReadyTargetAndFailedIfItIsLostLater) {
  world.stuck = {"b"};
  change(R"(metadata: {annotations: {cnpg.io/fencedInstances: '["*"]'}})");
  back_up("b");
  EXPECT_EQ(of("b", "phase"), "pending");
  change("metadata: {annotations: null}");
  world.crashed = {"db-2"};
  run();
  EXPECT_EQ(of("b", "error"), "instance db-2 is no longer healthy");
  EXPECT_EQ(status("lastFailedBackup"), "2026-01-01T00:01:00Z");
}

TEST_F(PostgresBackup, AnActionThatARestartInterruptedIsTriedAgain) {
  world.unreachable = {"db-2"};
  back_up("b");
  scenario.restart().settle().restart().settle();
  world.unreachable = {};
  run();
  EXPECT_EQ(of("b", "phase"), "completed");
}

TEST_F(PostgresBackup, APassingSnapshotErrorFailsItOnlyAtTheDeadline) {
  world.stuck = {"b", "c"};
  back_up("b");
  scenario.patch("VolumeSnapshot/b", "status: {error: {message: timed out}}").advance(9 * kMinute);
  EXPECT_EQ(of("b", "phase"), "started");
  scenario.advance(kMinute);
  EXPECT_EQ(of("b", "error"), "the snapshot failed: timed out");
  back_up("c");
  scenario.patch("VolumeSnapshot/c", "status: {error: {message: no such class}}").settle();
  EXPECT_EQ(of("c", "phase"), "failed");
}

TEST_F(PostgresBackup, AnEarlierNamesakesSnapshotDoesNotPassForANewOne) {
  back_up("b");
  scenario.remove("Backup/b").settle();
  back_up("b");
  EXPECT_THAT(of("b", "error").str(), HasSubstr("exists already"));
}

TEST_F(PostgresBackup, AScheduleRunsOnTimeAndSkipsWhileOneIsOpen) {
  create("ScheduledBackup", "s", yaml("{cluster: {name: db}, method: volumeSnapshot, schedule: '0 0 * * * *'}"));
  EXPECT_THAT(scenario.advance(59 * kMinute - kSecond).writes(),
              ElementsAre("patch-status Cluster a/db", "patch-status ScheduledBackup a/s"));
  scenario.advance(3 * kHour);
  EXPECT_THAT(writes_starting("create Backup"), ElementsAre("create Backup a/s-20260101010000"));
  run();
  EXPECT_THAT(writes_starting("create Backup"), ElementsAre("create Backup a/s-20260101020000"));
  EXPECT_EQ(scenario.get("ScheduledBackup/s", "/status/nextScheduleTime"), "2026-01-01T04:00:00Z");

  back_up("s-20260101040000");
  scenario.advance(kMinute);
  EXPECT_EQ(scenario.get("ScheduledBackup/s", "/status/lastScheduleTime"), "2026-01-01T02:00:00Z");
  EXPECT_EQ(scenario.get("ScheduledBackup/s", "/status/nextScheduleTime"), "2026-01-01T05:00:00Z");
}

using PostgresPooler = PostgresStory;

TEST_F(PostgresPooler, LiveSettingsLeaveTheDeploymentAloneAndANamesakeStopsIt) {
  healthy_cluster("instances: 1");
  scenario.given("{apiVersion: v1, kind: Service, metadata: {namespace: a, name: pool}}");
  create("Pooler", "pool", yaml("{cluster: {name: db}, pgbouncer: {}}"));
  run();
  EXPECT_THAT(scenario.get("Pooler/pool", "/status/phaseReason").str(), HasSubstr("Service pool exists"));
  EXPECT_FALSE(scenario.get("Deployment/pool"));
  scenario.remove("Service/pool").settle().writes();
  EXPECT_TRUE(scenario.get("Deployment/pool"));
  scenario.patch("Pooler/pool", "spec: {pgbouncer: {paused: true, parameters: {max_client_conn: '9'}}}").settle();
  EXPECT_THAT(scenario.writes(), ElementsAre("patch-status Pooler a/pool"));
  EXPECT_THAT(scenario.restart().settle().writes(), IsEmpty());
}

}  // namespace
}  // namespace reckon
