#include "controllers/aks_pool/workload.h"

#include <fmt/core.h>

#include "controllers/aks_pool/family.h"
#include "reckon/workload.h"

namespace reckon::aks_pool {
namespace {

constexpr int kPoolsPerCluster = 8;
constexpr int kChangesPerTurn = 100;

// Plays the users, Cluster API and Azure Service Operator.
class Fleet {
 public:
  Fleet(Scenario& scenario, const WorkloadOptions& options)
      : scenario_(scenario), options_(options), dice_(options.seed) {}

  void run() {
    for (int pool = 0; pool < options_.objects; ++pool) {
      if (pool % kPoolsPerCluster == 0) create_cluster(pool);
      create_pool(pool);
      if (pool % 1000 == 999) scenario_.settle();
    }
    scenario_.settle();
    for (int pool = 0; pool < options_.objects; ++pool) {
      report_ready(pool);
      if (pool % 1000 == 999) scenario_.settle();
    }
    for (int change = 0; change < options_.changes; ++change) {
      if (change % kChangesPerTurn == 0) scenario_.advance(kSecond);
      change_something(below(options_.objects));
    }
  }

 private:
  int below(int limit) { return dice_.below(limit); }

  static Key key(const Kind& kind, int pool) {
    return {kind, fmt::format("team-{}", pool / kPoolsPerCluster), fmt::format("p{}", pool)};
  }
  static int first_of(int pool) { return pool - (pool % kPoolsPerCluster); }
  Value get(const Kind& kind, int pool) { return scenario_.cluster().get(key(kind, pool)); }

  void create(const Kind& kind, int pool, const Value& owner, std::string_view body) {
    const Key named = key(kind, pool);
    const Value reference = Value::object(
        {{"apiVersion", owner["apiVersion"]}, {"kind", owner["kind"]}, {"name", owner.at("/metadata/name")}});
    const Value metadata =
        Value::object({{"name", named.name()},
                       {"namespace", named.ns()},
                       {"uid", fmt::format("{:08x}-0000-4000-8000-{:012x}", below(INT32_MAX), ++created_)},
                       {"labels", Value::object({{"cost-centre", std::to_string(below(500))}})},
                       {"ownerReferences", owner ? Value::array({reference}) : Value()}});
    scenario_.given_object(yaml(body)
                               .with_member("apiVersion", kind.api_version)
                               .with_member("kind", kind.kind)
                               .with_member("metadata", metadata));
  }

  void create_cluster(int pool) {
    create(kCluster, pool, {},
           fmt::format("spec: {{controlPlaneRef: {{kind: AzureManagedControlPlane, name: p{}}}}}", pool));
    create(kControlPlane, pool, {},
           fmt::format("{{spec: {{location: westeurope, resourceGroupName: rg-{}, subscriptionID: s{:x}}}, status: "
                       "{{initialized: true}}}}",
                       pool, below(INT32_MAX)));
  }

  void create_pool(int pool) {
    const int replicas = 1 + below(20);
    create(kMachinePool, pool, get(kCluster, first_of(pool)),
           fmt::format("spec: {{replicas: {}, template: {{spec: {{version: v1.29.{}}}}}}}", replicas, below(12)));
    const int cores = 2 << below(5);
    const int disk = 64 << below(4);
    create(
        kPool, pool, get(kMachinePool, pool),
        fmt::format("spec: {{mode: User, sku: Standard_D{}s_v5, osDiskSizeGB: {}, availabilityZones: ['1', '2', '3'], "
                    "nodeLabels: {{pool: p{}}}, additionalTags: {{owner: u{}}}, taints: [{{key: k, value: v, effect: "
                    "NoSchedule}}]}}",
                    cores, disk, pool, below(300)));
  }

  void report_ready(int pool) {
    const Value agent_pool = get(kAgentPool, pool);
    if (!agent_pool) return;
    const Value ready = Value::object({{"type", "Ready"},
                                       {"status", "True"},
                                       {"observedGeneration", agent_pool.at("/metadata/generation")},
                                       {"lastTransitionTime", format_time(scenario_.now())}});
    scenario_.given_object(
        agent_pool.with("/status", agent_pool["spec"].with_member("conditions", Value::array({ready}))));
  }

  void change_something(int pool) {
    const int dice = below(100);
    if (!get(kPool, pool)) {
      create_pool(pool);
    } else if (dice < 45) {
      report_ready(pool);
    } else if (dice < 47 && get(kAgentPool, pool)) {
      scenario_.given_object(get(kAgentPool, pool).with("/spec/osDiskSizeGB", below(60)));
    } else if (dice < 90) {
      scenario_.given_object(get(kMachinePool, pool).with("/status/readyReplicas", below(20)));
    } else if (dice < 99) {
      scenario_.given_object(get(kPool, pool).with("/spec/additionalTags/release", std::to_string(below(100'000))));
    } else {
      scenario_.cluster().remove(key(kPool, pool), scenario_.now());
    }
  }

  Scenario& scenario_;
  WorkloadOptions options_;
  Dice dice_;
  int created_ = 0;
};

}  // namespace

void play_fleet(Scenario& scenario, const WorkloadOptions& options) { Fleet(scenario, options).run(); }

}  // namespace reckon::aks_pool
