// A PostgreSQL Cluster, alone or with a Pooler and Backups.
// Its neighbours are the kubelet and instance managers of FakePostgres.
#include <fmt/core.h>

#include <algorithm>

#include "controllers/postgres/workload/fake_postgres.h"
#include "tests/simulator/workload.h"
#include "tests/support/postgres_violations.h"

namespace reckon::sim {
namespace {

constexpr std::string_view kRole = "/metadata/labels/cnpg.io~1instanceRole";

constexpr std::string_view kObjects = R"(
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {namespace: pg, name: db}
spec: {instances: 2, imageName: "pg:15.1", storage: {size: 1Gi}}
)";

constexpr std::string_view kEdits = R"(
Cluster:
  /spec/instances: [1, 2, 3]
  /spec/imageName: ["pg:15.1", "pg:15.2"]
  /spec/postgresql/parameters/max_connections: ["100", "200"]
  /spec/primaryUpdateMethod: [restart, switchover]
  /spec/monitoring/aLaterField: [true, null, null]
  /spec/walStorage/size: [1Gi]
  /metadata/annotations/cnpg.io~1hibernation: ["on", null, null]
)";

constexpr std::string_view kServedObjects = R"(
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {namespace: pg, name: db}
spec:
  instances: 2
  imageName: "pg:15.1"
  storage: {size: 1Gi}
  backup: {volumeSnapshot: {snapshotOwnerReference: backup}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {namespace: pg, name: bouncer}
spec: {cluster: {name: db}, instances: 1, type: rw, pgbouncer: {poolMode: session}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {namespace: pg, name: hot}
spec: {cluster: {name: db}, method: volumeSnapshot}
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {namespace: pg, name: cold}
spec: {cluster: {name: db}, method: volumeSnapshot, online: false}
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {namespace: pg, name: often}
spec: {cluster: {name: db}, method: volumeSnapshot, schedule: "0 1/10 * * * *", backupOwnerReference: self}
)";

constexpr std::string_view kServedEdits = R"(
Pooler:
  /spec/instances: [1, 2]
  /spec/pgbouncer/paused: [true, null]
ScheduledBackup:
  /spec/suspend: [true, null]
  /spec/online: [false, null]
  /spec/target: [primary, null]
)";

constexpr std::string_view kServedCalm = R"(
Cluster: {/spec/monitoring/aLaterField: null, /metadata/annotations/cnpg.io~1hibernation: null}
ScheduledBackup: {/spec/suspend: true}
)";

constexpr std::string_view kLastSchedule = R"(
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {namespace: pg, name: last}
spec: {cluster: {name: db}, method: volumeSnapshot, schedule: "0 0 0 1 6 *", immediate: true}
)";

class Postgres : public Workload {
 public:
  using Workload::Workload;

  Script script() override {
    return {.controller = "postgres",
            .objects = std::string(kObjects),
            .edits = kEdits,
            .calm = "Cluster: {/spec/monitoring/aLaterField: null, /metadata/annotations/cnpg.io~1hibernation: null}",
            .children = {"Pod", "Service", "PodDisruptionBudget"},
            .undeletable = {"Cluster"},
            .survives_restore = false};
  }

  void run_neighbours() override {
    if (world.calm || world.chance(10)) fake_.crashed.clear();
    const std::vector<Value> pods = home.all("Pod");
    if (!pods.empty() && world.strikes(Fault::kInstanceCrashed, 30))
      fake_.crashed.emplace(name_in(pods[world.index_below(pods.size())]));
    update_mirror();
    fake_.commit("pg", "db");
    for (bool more = true; more;) {
      more = fake_.step(World::kEpoch + world.now());
      for (const FakeCluster::Event& event : mirror_.take_events()) {
        home.put(event.after ? event.after : event.before.without("/metadata/finalizers"));
        more = false;  // The change brings another pass.
      }
    }
  }

  Value answer(const Key& question) override {
    update_mirror();
    return fake_.answer(question);
  }

  void check_change(const Registry::Change& change) override {
    if (change.key.kind() == "Event") return;
    update_mirror();
    for (const std::string& breach : postgres_violations(mirror_)) world.violate("PostgreSQL's data is safe", breach);
  }

  void check_settled() override {
    const Value cluster = home.find("Cluster", "db");
    expect(cluster, "/status/phase", "Cluster in healthy state");
    expect(cluster, "/status/readyInstances", cluster.at("/spec/instances"));
    const auto instances = static_cast<size_t>(cluster.at("/spec/instances").integer());
    expect_that(home.all("Pod").size() == instances, cluster, "have one Pod an instance");
    expect_that(home.all("PersistentVolumeClaim").size() == instances * (cluster.at("/spec/walStorage") ? 2 : 1),
                cluster, "have each volume of each instance, and no other");
    for (const Value& pod : home.all("Pod")) {
      expect(pod, kRole, name_in(pod) == cluster.at("/status/currentPrimary").str() ? "primary" : "replica");
      expect(pod, "/spec/containers/[name=postgres]/image", cluster.at("/spec/imageName"));
    }
    expect_that(home.all("Service").size() == 3 + home.all("Pooler").size() && home.all("Job").empty(), cluster,
                "have three Services, one for each Pooler, and no Job");
  }

 private:
  // The fake works on a FakeCluster, so it gets a copy of the objects.
  void update_mirror() {
    for (const auto& [key, copied] : std::map(copied_)) {
      if (uid_in(home.get(key)) == uid_in(copied)) continue;
      mirror_.put(key, copied.without("/metadata/finalizers").with("/metadata/deletionTimestamp", "gone"), 0);
      copied_.erase(key);
    }
    for (const auto& [key, object] : home.objects()) {
      if (key.ns() == "pg" && key.kind() != "Event" && std::exchange(copied_[key], object) != object)
        mirror_.put(key, object, 0);
    }
    mirror_.take_events();
  }

  std::map<Key, Value> copied_;
  FakeCluster mirror_;
  FakePostgres fake_{mirror_};
};

class ServedPostgres final : public Postgres {
 public:
  using Postgres::Postgres;

  Script script() override {
    Script script = Postgres::script();
    script.objects = kServedObjects;
    script.edits = edits_;
    script.calm = kServedCalm;
    script.children.emplace_back("Deployment");
    return script;
  }

  // Faults may fail any Backup, so one more is scheduled once all is quiet, and that one must complete.
  void run_neighbours() override {
    Postgres::run_neighbours();
    if (!world.calm || world.tally.schema_edits > 0 || scheduled_last_) return;
    world.after(kQuiet, [this, pass = ++passes_] {
      if (pass != passes_) return;
      scheduled_last_ = true;
      home.put(documents(kLastSchedule).at(0).with("/spec/online", world.chance(50)));
    });
  }

  void check_change(const Registry::Change& change) override {
    Postgres::check_change(change);
    if (change.key.kind() != "Backup") return;
    // Users touch no fence here, so only another Backup can cause these.
    const std::string_view error = change.after.at("/status/error").str();
    if (error.find("fence") != error.npos || error.find("backup mode") != error.npos)
      world.violate("Backups run one at a time", fmt::format("{}: {}", change.key.to_string(), error));
  }

  void check_settled() override {
    Postgres::check_settled();
    expect(home.find("Cluster", "db"), "/metadata/annotations/cnpg.io~1fencedInstances", {});
    const auto is_last = [](const Value& backup) {
      return name_in(backup).starts_with("last-") && backup.at("/status/phase") == "completed";
    };
    expect_that(world.tally.schema_edits > 0 || std::ranges::count_if(home.all("Backup"), is_last) == 1,
                home.find("ScheduledBackup", "last"), "have one completed Backup");
    for (const Value& backup : home.all("Backup")) {
      if (backup.at("/status/phase") == "failed") {
        expect_that(!backup.at("/status/error").empty(), backup, "say why it failed");
        continue;
      }
      expect(backup, "/status/phase", "completed");
      const Value snapshot = home.find("VolumeSnapshot", name_in(backup));
      expect(snapshot, "/status/readyToUse", true);
      expect(snapshot, "/metadata/ownerReferences/0/uid", uid_in(backup));
    }
    for (const Value& pooler : home.all("Pooler")) {
      expect(pooler, "/status/phase", pooler.at("/spec/pgbouncer/paused").is_true() ? "paused" : "active");
      expect(home.find("Deployment", name_in(pooler)), "/spec/replicas", pooler.at("/spec/instances"));
    }
  }

 private:
  static constexpr Duration kQuiet = 135 * kSecond;  // Less than the silence that ends a run.

  std::string edits_ = std::string(kEdits).append(kServedEdits);
  int passes_ = 0;
  bool scheduled_last_ = false;
};

}  // namespace

std::unique_ptr<Workload> postgres_workload(const Workload::Stage& stage) { return std::make_unique<Postgres>(stage); }

std::unique_ptr<Workload> served_postgres_workload(const Workload::Stage& stage) {
  return std::make_unique<ServedPostgres>(stage);
}

}  // namespace reckon::sim
