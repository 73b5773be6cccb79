#include "controllers/postgres/admission/validation.h"

#include <gmock/gmock.h>

#include "controllers/postgres/backup/cron.h"
#include "controllers/postgres/glob.h"
#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/scenario.h"
#include "store/io/files.h"

namespace reckon::postgres {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

Value cluster(std::string_view spec = "{}") {
  const Value base =
      yaml("{metadata: {name: db}, spec: {instances: 3, imageName: 'r:5000/pg:15.8', storage: {size: 1Gi}}}");
  return base.with_member("spec", apply_merge_patch(base["spec"], yaml(spec)));
}

std::vector<std::string> fields(const Verdict& verdict) {
  std::vector<std::string> found;
  found.reserve(verdict.problems.size());
  for (const Verdict::Problem& problem : verdict.problems) found.push_back(problem.field);
  return found;
}

TEST(PostgresValidation, NamesTheOneFieldAtFault) {
  constexpr std::pair<std::string_view, std::string_view> kFaults[] = {
      {"walStorage: {resizeInUseVolumes: true}", "spec.walStorage.size"},
      {"aFutureField: 1", "spec.aFutureField"},
      {"storage: {size: null, pvcTemplate: {volumeName: v}}", "spec.storage.size"},
      {"tablespaces: [{name: pg_x, storage: {size: 1Gi}}]", "spec.tablespaces[0].name"},
      {"bootstrap: {pg_basebackup: {source: s}}", "spec.bootstrap.pg_basebackup.source"},
      {"bootstrap: {initdb: {walSegmentSize: 24}}", "spec.bootstrap.initdb.walSegmentSize"},
      {"bootstrap: {initdb: {import: {type: microservice, databases: [a, b]}}}",
       "spec.bootstrap.initdb.import.databases"},
      {"bootstrap: {recovery: {volumeSnapshots: {storage: {kind: Pod, name: v}}}}",
       "spec.bootstrap.recovery.volumeSnapshots.storage"},
      {"bootstrap: {recovery: {recoveryTarget: {targetTime: '2030-02-30T00:00:00Z'}}}",
       "spec.bootstrap.recovery.recoveryTarget.targetTime"},
      {"bootstrap: {recovery: {recoveryTarget: {targetTime: 31.01.2030}}}",
       "spec.bootstrap.recovery.recoveryTarget.targetTime"},
      {"bootstrap: {recovery: {recoveryTarget: {targetName: n}}}", "spec.bootstrap.recovery.recoveryTarget.backupID"},
      {"bootstrap: {recovery: {recoveryTarget: {targetLSN: 0/1, targetTime: '2030-01-31 23:59:00.5+01'}}}",
       "spec.bootstrap.recovery.recoveryTarget"},
      {"backup: {barmanObjectStore: {s3Credentials: {accessKeyId: {name: s}}}}",
       "spec.backup.barmanObjectStore.s3Credentials"},
      {"backup: {retentionPolicy: 30y}", "spec.backup.retentionPolicy"},
      {"plugins: [{name: a, isWALArchiver: true}, {name: b, isWALArchiver: true}]", "spec.plugins"},
      {"externalClusters: [{name: ../x, plugin: {name: p}}]", "spec.externalClusters[0].name"},
      {"{replica: {enabled: true, source: s}, externalClusters: [{name: s, plugin: {name: p}}]}", "spec.bootstrap"},
      {"{replica: {enabled: false, source: s, promotionToken: e30=}, externalClusters: [{name: s, plugin: {name: p}}]}",
       "spec.replica.promotionToken"},
      {"certificates: {serverTLSSecret: s}", "spec.certificates.serverCASecret"},
      {"managed: {roles: [{name: a}, {name: a}]}", "spec.managed.roles[1]"},
      {"managed: {services: {additional: [{serviceTemplate: {metadata: {name: db-rw}}}]}}",
       "spec.managed.services.additional[0].serviceTemplate.metadata.name"},
      {"postgresql: {extensions: [{name: e, image: {reference: r}, bin_path: [a/../../b]}]}",
       "spec.postgresql.extensions[0].bin_path"},
      {"postgresql: {extensions: [{name: e, image: {reference: r}, env: [{name: A, value: '$${a}${b}'}]}]}",
       "spec.postgresql.extensions[0].env[0].value"},
      {"replicationSlots: {synchronizeReplicas: {excludePatterns: ['(?i)a', '(']}}",
       "spec.replicationSlots.synchronizeReplicas.excludePatterns[1]"},
      {"maxSyncReplicas: 3", "spec.maxSyncReplicas"},
      {"{walStorage: {size: 1Gi}, postgresql: {parameters: {max_wal_size: 1GB}}}",
       "spec.postgresql.parameters.max_wal_size"},
      {"postgresql: {synchronous: {number: 1, failoverQuorum: true, standbyNamesPre: [a]}}",
       "spec.postgresql.synchronous.failoverQuorum"},
      {"postgresql: {synchronous: {number: 3}}", "spec.postgresql.synchronous.number"},
      {"postgresql: {pg_hba: ['host all all ${podselector:x} md5']}", "spec.postgresql.pg_hba[0]"},
      {"postgresql: {parameters: {log_filename: x}}", "spec.postgresql.parameters.log_filename"},
      {"postgresql: {parameters: {a.b.c: x}}", "spec.postgresql.parameters.a.b.c"},
      {"postgresql: {parameters: {pg_failover_slots.x: z}}", "spec.postgresql.parameters.hot_standby_feedback"},
      {"postgresql: {parameters: {wal_level: minimal}}", "spec.postgresql.parameters.wal_level"},
      {"postgresql: {parameters: {wal_log_hints: 'off'}}", "spec.postgresql.parameters.wal_log_hints"},
      {"postgresql: {parameters: {shared_buffers: 1Gi}}", "spec.postgresql.parameters.shared_buffers"},
      {"postgresql: {parameters: {max_wal_size: 81920kB}}", "spec.postgresql.parameters.min_wal_size"},
      {"{postgresql: {parameters: {shared_buffers: 1GB}}, resources: {requests: {memory: 1G}}}",
       "spec.resources.requests.memory"},
      {"resources: {requests: {cpu: 1}, limits: {cpu: 900m}}", "spec.resources.requests.cpu"},
      {"imageName: 'pg:latest'", "spec.imageName"},
      {"imageName: 'r:5000/pg@sha256:15'", "spec.imageName"},
      {"imageName: 'pg:12.1'", "spec.imageName"},
      {"storage: {size: big}", "spec.storage.size"},
      {"env: [{name: A}, {name: pgFoo}]", "spec.env[1].name"},
      {"superuserSecret: {name: ''}", "spec.superuserSecret.name"},
      {"{instances: 1, primaryUpdateStrategy: supervised}", "spec.primaryUpdateStrategy"},
      {"primaryLease: {retryPeriodSeconds: 9}", "spec.primaryLease.renewDeadlineSeconds"},
      {"affinity: {tolerations: [{key: k, tolerationSeconds: 1}]}", "spec.affinity.tolerations[0].tolerationSeconds"},
      {"inheritedMetadata: {labels: {team: 'a b'}}", "spec.inheritedMetadata.labels.team"},
      {"inheritedMetadata: {annotations: {Example.com/a: 'a b', a/b/c: d}}",
       "spec.inheritedMetadata.annotations.a/b/c"},
      {"inheritedMetadata: {labels: {cnpg.io/instanceRole: primary}}",
       "spec.inheritedMetadata.labels.cnpg.io/instanceRole"},
  };
  for (const auto& [spec, field] : kFaults)
    EXPECT_THAT(fields(validate_cluster({cluster(spec)})), ElementsAre(field)) << spec;
  EXPECT_THAT(fields(validate_cluster({cluster().with("/metadata/name", "1db")})), ElementsAre("metadata.name"));
  EXPECT_THAT(fields(validate_cluster({cluster().with("/metadata/annotations", yaml("cnpg.io/hibernation: 'yes'"))})),
              ElementsAre("metadata.annotations.cnpg.io/hibernation"));
}

TEST(PostgresValidation, WhatClientsWriteForUnsetFieldsIsAcceptedAndDefaultsAreStable) {
  const Value written = cluster(R"({minSyncReplicas: 0, managed: {roles: []}, monitoring: {tls: {enabled: false}},
      nodeMaintenanceWindow: {inProgress: false, reusePVC: true},
      affinity: {tolerations: [{key: node.example/db, operator: Exists}, {operator: Exists}]},
      postgresql: {syncReplicaElectionConstraint: {enabled: false}, parameters: {archive_mode: 'off'}}})");
  EXPECT_THAT(fields(validate_cluster({written})), IsEmpty());
  const Value defaulted = default_cluster({written});
  EXPECT_EQ(defaulted.at("/spec/postgresql/parameters/archive_mode"), "on");
  EXPECT_EQ(default_cluster({defaulted}), defaulted);
}

TEST(PostgresValidation, SomeChangesAreRefusedButNeverADeletion) {
  const Value old = cluster("{primaryUpdateMethod: switchover, postgresUID: 26}");
  const Value changed = cluster(R"({primaryUpdateMethod: switchover, postgresUID: 27, storage: {size: 1G},
                                    imageName: 'pg:15.9', postgresql: {parameters: {work_mem: 8MB}}})");
  EXPECT_THAT(fields(validate_cluster({changed, old})),
              ElementsAre("spec.storage.size", "spec.postgresUID", "spec.imageName"));
  EXPECT_THAT(fields(validate_cluster({old, old.with("/status/pgDataImageInfo/majorVersion", 16)})),
              ElementsAre("spec.imageName"));
  EXPECT_THAT(fields(validate_cluster({changed, old.with("/metadata/deletionTimestamp", "now")})), IsEmpty());
}

TEST(PostgresValidation, DefaultsFollowOtherFields) {
  constexpr std::string_view kRows[][3] = {
      {"{imageName: null, imageCatalogRef: {name: c, major: 15}}", "/spec/imageName", "null"},
      {"replica: {enabled: true, source: s}", "/spec/postgresql/parameters/archive_mode", "always"},
      {"replica: {primary: other, source: s}", "/spec/postgresql/parameters/archive_mode", "always"},
      {"replica: {primary: db, source: s}", "/spec/postgresql/parameters/archive_mode", "'on'"},
      {"bootstrap: {pg_basebackup: {source: s}}", "/spec/bootstrap",
       "pg_basebackup: {source: s, database: app, owner: app}"},
      {"bootstrap: {initdb: {import: {type: monolith}}}", "/spec/bootstrap/initdb/database", "null"},
      {"tablespaces: [{name: t}]", "/spec/tablespaces/0/owner/name", "app"},
  };
  for (const auto& [spec, pointer, wanted] : kRows) {
    const Value defaulted = default_cluster({cluster(spec)});
    EXPECT_EQ(defaulted.at(pointer), yaml(wanted)) << spec;
  }
  const Value annotated = cluster("postgresql: {synchronous: {number: 1}}")
                              .with("/metadata/annotations", yaml("alpha.cnpg.io/failoverQuorum: 'True'"));
  EXPECT_EQ(default_cluster({annotated}).at("/spec/postgresql/synchronous/failoverQuorum"), true);
  const Value running = cluster().with("/status/pgDataImageInfo", yaml("{image: 'pg:15.8', majorVersion: 15}"));
  EXPECT_EQ(default_cluster({cluster("imageName: null"), running}).at("/spec/imageName"), "pg:15.8");
}

TEST(PostgresValidation, OfTheOtherKinds) {
  const Value pooler = yaml(R"({metadata: {name: db}, spec: {cluster: {name: db}, aFutureField: s,
      pgbouncer: {authQuery: q, parameters: {listen_port: '1', verbose: '1'}}}})");
  EXPECT_THAT(fields(validate_pooler({pooler})),
              ElementsAre("spec.aFutureField", "metadata.name", "spec.pgbouncer.authQuery",
                          "spec.pgbouncer.parameters.listen_port"));
  const Value backup =
      yaml("{metadata: {annotations: {cnpg.io/volumeSnapshotDeadline: soon}}, spec: {method: volumeSnapshot}}");
  EXPECT_THAT(fields(validate_backup({backup, {}, yaml("capabilities: {volumeSnapshots: false}")})),
              ElementsAre("spec.method", "metadata.annotations.cnpg.io/volumeSnapshotDeadline"));
  const Verdict five_fields =
      validate_scheduled_backup({yaml("spec: {method: volumeSnapshot, schedule: '0 2 * * *'}")});
  EXPECT_THAT(five_fields.problems, IsEmpty());
  EXPECT_THAT(five_fields.warnings, ElementsAre(::testing::HasSubstr("seconds")));
}

TEST(PostgresGlobs, StopAtASlash) {
  for (const char* glob : {"a.io/*", "*/b?", "a.io/[a-c][^x]", "a\\.io/bc"})
    EXPECT_TRUE(glob_matches(glob, "a.io/bc")) << glob;
  for (const char* glob : {"*", "a.io?bc", "a.io/b", "a.io/b[c", ""})
    EXPECT_FALSE(glob_matches(glob, "a.io/bc")) << glob;
}

TEST(PostgresCron, Vectors) {
  const Value vectors = parse_json(read_file("tests/controllers/postgres/cron.json").value()).value()["vectors"];
  ASSERT_GT(vectors.size(), 30);
  for (const Value& vector : vectors.items()) {
    const Result<Schedule> schedule = Schedule::parse(vector["schedule"].str());
    ASSERT_EQ(schedule.has_value(), vector["valid"].is_true()) << vector;
    const Time next = schedule ? schedule->next_after(*parse_time(vector["from"].str())) : 0;
    EXPECT_EQ(next == 0 ? Value(nullptr) : format_time(next), vector["next"]) << vector;
  }
}

}  // namespace
}  // namespace reckon::postgres
