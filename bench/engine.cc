// Each step that an event takes, and then all of them, on the generated fleet.
#include <algorithm>
#include <chrono>

#include "bench/allocations.h"
#include "controllers/aks_pool/aks_pool.h"
#include "controllers/aks_pool/family.h"
#include "controllers/aks_pool/spec.h"
#include "controllers/aks_pool/version.h"
#include "core/state/state.h"
#include "core/value/object_json.h"
#include "reckon/check.h"
#include "reckon/json.h"
#include "reckon/scenario.h"
#include "replay/bench/measure.h"
#include "replay/bench/workload.h"
#include "replay/rerun/replayer.h"

namespace reckon {
namespace {

const Controller controllers[] = {aks_pool::controller()};

std::vector<Record> fleet() { return workload_records(aks_pool::controller(), {100, 2000}); }

int64_t events_in(const std::vector<Record>& records) {
  return std::ranges::count_if(records,
                               [](const Record& record) { return record.as<ObjectSeen>() || record.as<ObjectGone>(); });
}

State fold(const std::vector<Record>& records) {
  State state;
  for (const Record& record : records) state.apply(record);
  return state;
}

Value first_of(const Kind& kind) { return fold(fleet()).objects().in({kind, "", ""}).at(0)->object; }

// The version before stays alive, as it does in the operator.
void parse(benchmark::State& state) {
  const Value before = first_of(aks_pool::kAgentPool);
  const std::string text = to_json(before.with("/metadata/resourceVersion", "987654321").with("/status/count", 99));
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(parse_json(text));
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(text.size()));
}
BENCHMARK(parse);

// As the operator reads a watch event.
void parse_update(benchmark::State& state) {
  const Value before = parse_object(to_json(first_of(aks_pool::kAgentPool)), [](auto, auto) { return Value(); });
  const std::string text = to_json(before.with("/metadata/resourceVersion", "987654321").with("/status/count", 99));
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(parse_object(text, [&](auto, auto) { return Value(before); }));
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(text.size()));
}
BENCHMARK(parse_update);

void diff_objects(benchmark::State& state) {
  const Value live = first_of(aks_pool::kAgentPool);
  const Value wanted = live.with("/spec/count", 99).with("/spec/tags/owner", "someone");
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(merge_patch_between(live, wanted));
}
BENCHMARK(diff_objects);

void apply_patch(benchmark::State& state) {
  const Value live = first_of(aks_pool::kAgentPool);
  const Value patch = yaml("spec: {count: 99, tags: {owner: someone}}");
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(apply_merge_patch(live, patch));
}
BENCHMARK(apply_patch);

void build_agent_pool_spec(benchmark::State& state) {
  const aks_pool::SpecInputs inputs{
      first_of(aks_pool::kPool)["spec"],     "web", "plane", "/subscriptions/s/subnets/nodes", 3, "v1.29.2", "v1.29.4",
      first_of(aks_pool::kAgentPool)["spec"]};
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(aks_pool::build_spec(inputs));
}
BENCHMARK(build_agent_pool_spec);

void choose_agent_pool_version(benchmark::State& state) {
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(aks_pool::choose_version("v1.29.2", "v1.29.4", "1.29.3"));
}
BENCHMARK(choose_agent_pool_version);

// A control plane that eight pools read changes where none of them looks.
void look_up_dependents(benchmark::State& state) {
  State folded = fold(fleet());
  const ObjectState plane = *folded.objects().in({aks_pool::kControlPlane, "", ""}).at(0);
  const auto version = [&](int beat) {
    return Record{1, 1, ObjectSeen{plane.key, {}, Origin::kWatch, plane.object.with("/status/beat", beat)}};
  };
  Record versions[] = {version(0), version(1)};
  size_t turn = 0;
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) {
    Record& next = versions[++turn % 2];
    next.seq = folded.last_seq() + 1;
    folded.apply(next);
  }
  RECKON_CHECK(folded.tasks().next(folded.ready_controllers()) == nullptr);
}
BENCHMARK(look_up_dependents);

// The rest count an event as an item.
void append_to_log(benchmark::State& state) {
  const std::vector<Record> records = fleet();
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) RECKON_CHECK(log_in_memory(records));
  state.SetItemsProcessed(state.iterations() * events_in(records));
}
BENCHMARK(append_to_log)->Unit(benchmark::kMillisecond);

void replay_log(benchmark::State& state) {
  const std::vector<Record> records = fleet();
  const LogReader log = log_in_memory(records).value();
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) RECKON_CHECK(replay(log, controllers, {}).value().diverged == 0);
  state.SetItemsProcessed(state.iterations() * events_in(records));
}
BENCHMARK(replay_log)->Unit(benchmark::kMillisecond);

// Parsing, folding, reducing and logging, as `reckon bench` times them. Its allocations include reading the workload.
void whole_engine(benchmark::State& state) {
  const std::vector<Record> records = fleet();
  const LogReader log = log_in_memory(records).value();
  const auto nanoseconds = [] {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state)
    state.SetIterationTime(measure_engine({&log, 1}, controllers, nanoseconds).value()["seconds"].number());
  state.SetItemsProcessed(state.iterations() * events_in(records));
}
BENCHMARK(whole_engine)->UseManualTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace reckon
