// For each controller, making a plan and comparing it with a cluster that differs from it.
#include <string_view>
#include <vector>

#include "bench/allocations.h"
#include "bench/first_patch.h"
#include "controllers/aks_pool/aks_pool.h"
#include "controllers/postgres/postgres.h"
#include "controllers/release_image/controller.h"
#include "controllers/telemetry/controller.h"
#include "controllers/vsphere/vsphere.h"

namespace reckon {
namespace {

void reduce(benchmark::State& state, const Controller& controller, std::string_view patched_kind) {
  const FirstPatch moment(controller, patched_kind);
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) {
    ReadTracker tracker = moment.tracker();
    benchmark::DoNotOptimize(moment.reduce(tracker));
  }
}
BENCHMARK_CAPTURE(reduce, aks_pool, aks_pool::controller(), "ManagedClustersAgentPool");
BENCHMARK_CAPTURE(reduce, telemetry, telemetry::controller(), "Telemetry");
BENCHMARK_CAPTURE(reduce, release_image, release_image::controller(), "MachineConfig");
BENCHMARK_CAPTURE(reduce, vsphere, vsphere::controller(), "Secret");
BENCHMARK_CAPTURE(reduce, postgres, postgres_controller(), "Service");

void diff_plan(benchmark::State& state, const Controller& controller, std::string_view patched_kind) {
  const FirstPatch moment(controller, patched_kind);
  ReadTracker tracker = moment.tracker();
  const Plan plan = moment.reduce(tracker);
  std::vector<Change> changes = plan.reports;
  for (const std::vector<Change>& stage : plan.stages) changes.insert(changes.end(), stage.begin(), stage.end());
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) {
    for (const Change& change : changes) benchmark::DoNotOptimize(ReadTracker::next_write(change));
  }
}
BENCHMARK_CAPTURE(diff_plan, aks_pool, aks_pool::controller(), "ManagedClustersAgentPool");
BENCHMARK_CAPTURE(diff_plan, telemetry, telemetry::controller(), "Telemetry");
BENCHMARK_CAPTURE(diff_plan, release_image, release_image::controller(), "MachineConfig");
BENCHMARK_CAPTURE(diff_plan, vsphere, vsphere::controller(), "Secret");
BENCHMARK_CAPTURE(diff_plan, postgres, postgres_controller(), "Service");

}  // namespace
}  // namespace reckon
