#include <algorithm>
#include <ctime>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/source.h"
#include "replay/bench/measure.h"
#include "replay/bench/workload.h"

namespace reckon {
namespace {

int64_t steady_nanoseconds() {
  timespec reading{};
  clock_gettime(CLOCK_MONOTONIC, &reading);
  return (reading.tv_sec * 1'000'000'000) + reading.tv_nsec;
}

Result<LogReader> generated_log(const Arguments& arguments) {
  const auto controller =
      std::ranges::find_if(arguments.controllers, [](const Controller& one) { return one.workload != nullptr; });
  if (controller == arguments.controllers.end())
    return fail("no controller of this program has a workload", "name a recording, or set Controller::workload");
  const WorkloadOptions defaults;
  const Result<int64_t> objects = arguments.integer("objects", defaults.objects, 1, 50'000);
  RECKON_TRY(objects);
  const Result<int64_t> changes = arguments.integer("changes", defaults.changes, 0, 5'000'000);
  RECKON_TRY(changes);
  const Result<int64_t> seed = arguments.integer("seed", 1, 0, INT64_MAX);
  RECKON_TRY(seed);
  return log_in_memory(workload_records(
      *controller, {static_cast<int>(*objects), static_cast<int>(*changes), static_cast<uint64_t>(*seed)}));
}

Result<Exit> run(const Arguments& arguments) {
  const bool generated = arguments.operands.empty();
  if (!generated && (arguments.has("objects") || arguments.has("changes") || arguments.has("seed")))
    return fail("--objects, --changes and --seed shape a generated workload", "drop them, or the recording");
  const Result<LogReader> log = generated ? generated_log(arguments) : open_source(arguments);
  RECKON_TRY(log);
  const Result<Value> measurement = measure_engine(*log, arguments.controllers, [] { return steady_nanoseconds(); });
  RECKON_TRY(measurement);
  if (!print_structured(arguments, *measurement)) print(measurement_text(*measurement));
  return Exit::kSuccess;
}

}  // namespace

Command bench_command() {
  return {"bench",
          "[SOURCE]",
          "Measure reconcile throughput on a recording, or on a generated workload",
          "reckon bench ./data",
          0,
          1,
          {{"objects", "N", "The size of the generated workload (default 1000)"},
           {"changes", "N", "How many changes it then takes (default 20000)"},
           {"seed", "N", "Chooses another workload (default 1)"},
           kOutputFlag,
           kSourceKeyFlag},
          run};
}

}  // namespace reckon
