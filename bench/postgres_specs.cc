// What the postgres controller builds and compares for each Pod, with the noting of its reads.
#include "bench/allocations.h"
#include "controllers/postgres/cluster/images.h"
#include "controllers/postgres/cluster/outdated.h"
#include "controllers/postgres/cluster/pod_specs.h"
#include "controllers/postgres/pooler/pod_spec.h"
#include "controllers/postgres/postgres.h"
#include "core/decide/read_tracker.h"
#include "reckon/check.h"
#include "reckon/scenario.h"

namespace reckon {
namespace {

class HealthyCluster {
 public:
  HealthyCluster() { postgres_controller().workload(scenario_, {1, 0}); }

  // In a new pass of the reconciler of this kind.
  template <typename Work>
  auto run(const Kind& kind, const char* name, Work work) const {
    const State& state = scenario_.state();
    ReadTracker tracker(state, *state.tasks().find({"postgres", {kind, "team-0", name}}), true);
    const View view(tracker);
    return work(view, view.get(postgres::kCluster, "team-0", "db"));
  }

  template <typename Work>
  void measure(benchmark::State& state, Work work, const Kind& kind = postgres::kCluster,
               const char* name = "db") const {
    const CountAllocations count(state);
    for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(run(kind, name, work));
  }

 private:
  Scenario scenario_{{postgres_controller()}};
};

Value wanted_pod(const View& view, const Object& cluster) {
  return postgres::instance_pod({view, cluster, cluster.at("/status/pgDataImageInfo"), "db-1"});
}

void postgres_pod_spec(benchmark::State& state) { HealthyCluster().measure(state, wanted_pod); }
BENCHMARK(postgres_pod_spec);

void pooler_pod_spec(benchmark::State& state) {
  const auto build = [](const View& view, const Object& cluster) {
    return postgres::pooler_pod_spec(view, view.self(), cluster, "registry.example.com/pgbouncer:1.24");
  };
  HealthyCluster().measure(state, build, postgres::kPooler, "pool");
}
BENCHMARK(pooler_pod_spec);

void postgres_image_choice(benchmark::State& state) {
  HealthyCluster().measure(
      state, [](const View& view, const Object& cluster) { return postgres::Images(view, cluster).running; });
}
BENCHMARK(postgres_image_choice);

// Whether a Pod must be replaced, with the image that it has and with another.
void postgres_image_matching(benchmark::State& state, bool differs) {
  const HealthyCluster healthy;
  Value wanted = healthy.run(postgres::kCluster, "db", wanted_pod);
  if (differs) wanted = wanted.with("/spec/containers/0/image", "registry.example.com/postgresql:17.9");
  const auto compare = [&](const View& view, const Object& cluster) {
    return postgres::why_outdated(cluster, view.list(postgres::kPod, "team-0", "cnpg.io/cluster=db").at(0), wanted);
  };
  RECKON_CHECK(healthy.run(postgres::kCluster, "db", compare).empty() != differs);
  healthy.measure(state, compare);
}
BENCHMARK_CAPTURE(postgres_image_matching, same, false);
BENCHMARK_CAPTURE(postgres_image_matching, other, true);

}  // namespace
}  // namespace reckon
