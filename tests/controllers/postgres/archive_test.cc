// Backups that the instance manager takes, recovery from them, and plugins.
#include <algorithm>
#include "tests/controllers/postgres/story.h"

#include "controllers/postgres/external/protobuf.h"
#include "controllers/postgres/protocol/plugin_questions.h"
#include "controllers/postgres/protocol/questions.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kStore =
    R"({instances: 2, backup: {barmanObjectStore: {destinationPath: 's3://b', s3Credentials: {accessKeyId: {name: id}, secretAccessKey: {name: key}}}}})";

class PostgresArchive : public PostgresStory {
 protected:
  using PostgresStory::PostgresStory;

  Value of(std::string_view backup, std::string_view field) const {
    return scenario.get(fmt::format("Backup/{}", backup), fmt::format("/status/{}", field));
  }
  Value gauge(std::string_view name) const {
    return scenario.gauges("Cluster/db").at(fmt::format("/[name={}]/value", name));
  }
  size_t requests() { return std::ranges::count(scenario.actions(), postgres::kRequestBackup.name, &Key::kind); }
};

TEST_F(PostgresArchive, ABackupIsRequestedOnceAndANewClusterWaitsForIt) {
  healthy_cluster(kStore);
  create("Backup", "b", yaml("cluster: {name: db}"));
  create_cluster("{instances: 1, bootstrap: {recovery: {backup: {name: b}, recoveryTarget: {targetLSN: 0/1}}}}",
                 "copy");
  run();
  EXPECT_EQ(requests(), 1);
  EXPECT_EQ(of("b", "instanceID/podName"), "db-2");
  EXPECT_TRUE(of("b", "instanceID/sessionID"));
  EXPECT_EQ(scenario.get("Cluster/copy", "/status/phaseReason"), "Waiting for Backup b to complete");
  scenario.restart().advance(kHour);
  EXPECT_EQ(requests(), 0);

  world.stuck = {"copy-1-full-recovery"};
  scenario.patch(
      "Backup/b",
      R"(status: {phase: completed, stoppedAt: '2026-01-01T01:00:00Z', endpointCA: {name: ca, key: k}, s3Credentials: {accessKeyId: {name: id}}})");
  run();
  EXPECT_EQ(gauge("postgres_last_backup_timestamp_seconds"), (Scenario::kStartTime + kHour) / kSecond);
  EXPECT_TRUE(scenario.get("Role/copy", "/rules/1/resourceNames").contains("id"));
  EXPECT_TRUE(scenario.get("Job/copy-1-full-recovery", "/spec/template/spec/containers/0/env/[name=AWS_CA_BUNDLE]"));
}

TEST_F(PostgresArchive, OneThatAnotherOperatorStartedIsNotRequestedAgainAndFailsWithItsInstance) {
  healthy_cluster(kStore);
  create("Backup", "b", yaml("cluster: {name: db}"));
  scenario.patch("Backup/b", "status: {phase: started, instanceID: {podName: db-2}}");
  run();
  EXPECT_EQ(requests(), 0);
  scenario.patch("Pod/db-2", "status: {containerStatuses: [{name: postgres, containerID: another}]}").settle();
  EXPECT_EQ(of("b", "error"), "instance db-2 stopped before the backup was complete");
}

TEST_F(PostgresArchive, AFailingArchiveOrScheduleShowsInConditionsAndGauges) {
  healthy_cluster(kStore);
  create("ScheduledBackup", "hourly", yaml("{cluster: {name: db}, schedule: '@hourly'}"));
  scenario.advance(kHour);
  EXPECT_EQ(gauge("postgres_backups_on_schedule"), 1);
  scenario.advance(kHour + (10 * kMinute));
  EXPECT_THAT(condition("BackupsOnSchedule").str(), HasSubstr("the Backup for 2026-01-01T02:00:00Z has not been made"));

  scenario.given_object(scenario.get("Cluster/db")
                            .with("/status/conditions",
                                  status("conditions").appended(yaml("{type: ContinuousArchiving, status: 'False'}"))));
  scenario.patch("Backup/hourly-20260101010000", "status: {phase: walArchivingFailing}").settle();
  EXPECT_EQ(of("hourly-20260101010000", "phase"), "failed");
  EXPECT_THAT(condition("BackupsOnSchedule").str(), HasSubstr("hourly-20260101010000, failed"));
  EXPECT_EQ(gauge("postgres_backups_on_schedule"), 0);
  EXPECT_EQ(gauge("postgres_archiving"), 0);
}

TEST_F(PostgresArchive, SnapshotsOfSeveralVolumesEndWithTheWalAndAreRestoredTogether) {
  constexpr std::string_view kVolumes = "instances: 1, tablespaces: [{name: t, storage: {size: 1Gi}}]";
  healthy_cluster(fmt::format("{{{}, backup: {{volumeSnapshot: {{className: a, walClassName: w}}}}}}", kVolumes));
  create("Backup", "torn", yaml("{cluster: {name: db}, method: volumeSnapshot}"));
  run();
  EXPECT_THAT(of("torn", "error").str(), HasSubstr("need a WAL archive"));
  change("spec: {walStorage: {size: 2Gi}}");
  create("Backup", "b", yaml("{cluster: {name: db}, method: volumeSnapshot}"));
  run();
  EXPECT_THAT(writes_starting("create VolumeSnapshot"),
              ElementsAre(HasSubstr("a/b"), HasSubstr("a/b-tbs-t"), HasSubstr("a/b-wal")));
  EXPECT_EQ(scenario.get("VolumeSnapshot/b-wal", "/spec/volumeSnapshotClassName"), "w");

  create_cluster(fmt::format("{{{}, bootstrap: {{recovery: {{backup: {{name: b}}}}}}}}", kVolumes), "copy");
  run();
  EXPECT_THAT(scenario.waits_for("Cluster/copy"), HasSubstr("volumes that this Cluster lacks"));
  scenario.patch("Cluster/copy", "spec: {walStorage: {size: 2Gi}}");
  run();
  EXPECT_EQ(scenario.get("Cluster/copy", "/status/phase"), kHealthy);
  EXPECT_EQ(scenario.get("PersistentVolumeClaim/copy-1-tbs-t", "/spec/dataSource/name"), "b-tbs-t");
}

class PostgresPlugins : public PostgresArchive {
 protected:
  static constexpr std::string_view kSpec = "plugins: [{name: p.example, isWALArchiver: true}]";

  PostgresPlugins() : PostgresArchive("OPERATOR_NAMESPACE: ops") {
    scenario.answerer = [this](const Key& question) {
      if (question.kind() == postgres::kDescribePlugin.name) return description;
      if (question.kind() == postgres::kReconcilerHook.name) return Value::object();
      if (question.kind() != postgres::kLifecycleHook.name) return world.answer(question);
      return Value::object({{"object", question_arguments(question)["object"]}})
          .with("/object/spec/initContainers/1", yaml("name: sidecar").with_member("image", sidecar));
    };
  }

  void install() {
    scenario.given(R"({apiVersion: v1, kind: Secret, metadata: {namespace: ops, name: tls}, data: {tls.key: Y2FuYXJ5}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: ops, name: plugin, labels: {cnpg.io/pluginName: p.example}, finalizers: [cnpg.io/cleanupPlugin],
 annotations: {cnpg.io/pluginPort: '9090', cnpg.io/pluginClientSecret: tls, cnpg.io/pluginServerSecret: tls}}})");
  }

  Value description = yaml(
      "{version: '1', capabilities: [TYPE_INSTANCE_SIDECAR_INJECTION], reconciles: [Cluster], lifecycle: [{kind: Pod, "
      "operations: [EVALUATE]}]}");
  Value sidecar = "one";
};

TEST_F(PostgresPlugins, ShapeThePodsAndRollThemWhenTheirAnswerChanges) {
  create_cluster(kSpec);
  run();
  EXPECT_EQ(status("phaseReason"), "No Service in namespace ops has the label cnpg.io/pluginName=p.example");
  EXPECT_FALSE(status("instances"));
  install();
  run();
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_EQ(status("pluginStatus/0/capabilities/0"), "TYPE_INSTANCE_SIDECAR_INJECTION");
  scenario.writes();
  EXPECT_THAT(scenario.restart().advance(kHour).writes(), IsEmpty());
  sidecar = "two";
  run();
  EXPECT_EQ(scenario.get("Pod/db-1", "/spec/initContainers/1/image"), "two");
  EXPECT_THAT(targets, ElementsAre("db-1"));
  EXPECT_THAT(scenario.log_text(), Not(HasSubstr("Y2FuYXJ5")));
  EXPECT_THAT(scenario.log_text(Scenario::Secrets::kShown), HasSubstr("Y2FuYXJ5"));

  scenario.remove("Service/plugin").settle();
  EXPECT_FALSE(scenario.get("Service/plugin"));
}

TEST_F(PostgresPlugins, OneThatIsDownRestartsNothingAndHoldsUpNoFailover) {
  install();
  healthy_cluster(kSpec);
  scenario.fail_sources(postgres::kLifecycleHook.name, kCallFailed);
  scenario.restart();
  crash("db-1");
  EXPECT_EQ(status("currentPrimary"), "db-2");
  EXPECT_THAT(status("phase").str(), HasSubstr("interacting with plugins"));
  EXPECT_THAT(writes_starting("delete"), IsEmpty());
}

TEST_F(PostgresPlugins, OneThatIsDownHoldsUpAMajorUpgradeWhileThePodsRun) {
  install();
  healthy_cluster(kSpec);
  scenario.fail_sources(postgres::kLifecycleHook.name, kCallFailed);
  scenario.restart();
  change("spec: {imageName: 'pg:17.1'}");
  EXPECT_THAT(status("phase").str(), HasSubstr("interacting with plugins"));
  EXPECT_THAT(writes_starting("delete"), IsEmpty());
}

TEST_F(PostgresPlugins, APrimaryWithoutTheArchiverIsRestartedRatherThanDemoted) {
  install();
  healthy_cluster("primaryUpdateMethod: switchover");
  change(fmt::format("spec: {{{}}}", kSpec));
  EXPECT_EQ(scenario.get("Pod/db-1", "/spec/initContainers/1/name"), "sidecar");
  EXPECT_THAT(targets, ElementsAre("db-1"));
}

TEST_F(PostgresPlugins, OneThatNeedsAnotherHookIsNamed) {
  install();
  description = description.with("/lifecycle/0/kind", "Service");
  create_cluster(kSpec);
  run();
  EXPECT_EQ(status("phaseReason"), "Plugin p.example needs a hook that reckon does not call: EVALUATE of a Service");
}

TEST(PostgresProtobuf, ReadsWhatItWritesAndRefusesWhatIsCut) {
  const std::string text(300, 'x');
  const std::string bytes =
      postgres::encode_field(1, postgres::encode_field(2, uint64_t{150})) + postgres::encode_field(3, text);
  EXPECT_EQ(bytes.substr(0, 8), "\x0a\x03\x10\x96\x01\x1a\xac\x02");
  const postgres::Message message = postgres::Message::parse(bytes).value();
  EXPECT_EQ(message.messages(1).value().at(0).integer(2), 150);
  EXPECT_EQ(message.bytes(3), text);
  for (size_t size = 6; size < bytes.size(); ++size)
    EXPECT_FALSE(postgres::Message::parse(std::string_view(bytes).substr(0, size))) << size;
}

}  // namespace
}  // namespace reckon
