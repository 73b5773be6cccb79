#include "controllers/postgres/workload/workload.h"

#include <fmt/core.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/postgres/protocol/names.h"
#include "controllers/postgres/workload/fake_postgres.h"
#include "reckon/workload.h"
#include "reckon/yaml.h"

namespace reckon::postgres {
namespace {

// One of each kind that is reconciled.
constexpr std::string_view kObjects = R"(
kind: Cluster
spec:
  instances: 3
  imageName: registry.example.com/postgresql:17.1
  storage: {size: 10Gi}
  resources: {requests: {cpu: "2", memory: 4Gi}}
  postgresql: {parameters: {max_connections: "100"}}
  backup: {volumeSnapshot: {}}
---
{kind: Pooler, metadata: {name: pool}, spec: {cluster: {name: db}, instances: 2, pgbouncer: {poolMode: session}}}
---
{kind: ScheduledBackup, spec: {cluster: {name: db}, method: volumeSnapshot, schedule: "0 0 * * * *"}}
---
{kind: Backup, spec: {cluster: {name: db}, method: volumeSnapshot}}
---
{kind: Database, spec: {cluster: {name: db}, name: shop, owner: app}}
---
{kind: Publication, spec: {cluster: {name: db}, name: orders, dbname: shop, target: {allTables: true}}}
---
kind: Subscription
spec: {cluster: {name: db}, name: stock, dbname: shop, publicationName: stock, externalClusterName: depot}
---
{kind: DatabaseRole, spec: {cluster: {name: db}, name: reader, login: true, clientCertificate: {enabled: true}}}
)";

constexpr const Kind* kAppliedByInstances[] = {&kDatabase, &kPublication, &kSubscription, &kDatabaseRole};

// Far more than a Cluster needs to come up or to roll.
constexpr int kMostSteps = 200;

// Plays the users. FakePostgres plays the rest.
class Databases {
 public:
  Databases(Scenario& scenario, const WorkloadOptions& options)
      : scenario_(scenario),
        options_(options),
        dice_(options.seed),
        objects_(parse_yaml_documents(kObjects).value()),
        clusters_(((options.objects - 1) / static_cast<int>(objects_.size())) + 1) {}

  void run() {
    scenario_.answerer = [world = world_](const Key& question) { return world->answer(question); };
    for (int cluster = 0; cluster < clusters_; ++cluster) create(objects_.front(), ns(cluster));
    react();
    for (int cluster = 0; cluster < clusters_; ++cluster) {
      for (size_t other = 1; other < objects_.size(); ++other) create(objects_[other], ns(cluster));
    }
    react();
    play_changes(scenario_, options_, [&] { change_something(ns(dice_.below(clusters_))); }, [&] { react(); });
  }

 private:
  static std::string ns(int cluster) { return fmt::format("team-{}", cluster); }

  void create(const Value& object, const std::string& ns) {
    const Value named = object.with("/metadata/name", object.at("/metadata/name").or_else("db"));
    scenario_.given_object(named.with("/metadata/namespace", ns).with_member("apiVersion", kCluster.api_version));
  }

  void react() {
    for (int steps = 0; steps < kMostSteps && world_->step(scenario_.settle().now());) ++steps;
  }

  void change_something(const std::string& ns) {
    const int dice = dice_.below(200);
    const int number = dice_.below(100'000);
    const Key cluster(kCluster, ns, "db");
    const Key pod(kPod, ns, fmt::format("db-{}", 1 + (number % 3)));
    if (dice < 110) {
      set_field(scenario_, pod, "/status/observedGeneration", number);
    } else if (dice < 150) {
      set_field(scenario_, {*kAppliedByInstances[number % 4], ns, "db"}, "/status/applied", number % 5 != 0);
    } else if (dice < 165) {
      set_field(scenario_, cluster, "/spec/postgresql/parameters/work_mem", fmt::format("{}MB", 1 + (number % 64)));
    } else if (dice < 177) {
      set_field(scenario_, {kPooler, ns, "pool"}, "/spec/instances", 1 + (number % 8));
    } else if (dice < 185) {
      set_field(scenario_, {kService, ns, "db-rw"}, "/spec/selector", Value::object({{"app", std::to_string(number)}}));
    } else if (dice < 192) {
      scenario_.cluster().remove({kBudget, ns, "db"}, scenario_.now());
    } else if (dice < 195) {
      scenario_.cluster().remove(pod, scenario_.now());
    } else if (dice < 197) {
      set_field(scenario_, cluster, "/spec/instances", 3 + (number % 2));
    } else if (dice < 199) {
      set_field(scenario_, {kScheduledBackup, ns, "db"}, "/spec/schedule", fmt::format("0 {} * * * *", number % 60));
    } else {
      set_field(scenario_, cluster, "/spec/imageName",
                fmt::format("registry.example.com/postgresql:17.{}", 2 + (number % 50)));
    }
  }

  Scenario& scenario_;
  WorkloadOptions options_;
  Dice dice_;
  std::vector<Value> objects_;
  int clusters_;
  std::shared_ptr<FakePostgres> world_ =
      std::make_shared<FakePostgres>(scenario_.cluster());  // It answers on after us.
};

}  // namespace

void play_databases(Scenario& scenario, const WorkloadOptions& options) { Databases(scenario, options).run(); }

}  // namespace reckon::postgres
