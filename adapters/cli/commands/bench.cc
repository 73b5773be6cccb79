#include <fmt/core.h>

#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

#include "adapters/cli/commands/commands.h"
#include "adapters/cli/flags/source.h"
#include "adapters/cli/flags/workload.h"
#include "reckon/files.h"
#include "replay/bench/baseline.h"
#include "replay/bench/busy_clock.h"
#include "replay/bench/measure.h"
#include "replay/bench/measurement_text.h"

namespace reckon {
namespace {

template <clockid_t kClock>
int64_t nanoseconds_of() {
  timespec reading{};
  clock_gettime(kClock, &reading);
  return (reading.tv_sec * 1'000'000'000) + reading.tv_nsec;
}

// Absent without the flag.
Result<Value> read_baseline(const Arguments& arguments, const Value& workload, int64_t rounds) {
  if (!arguments.has("baseline")) {
    if (arguments.has("tolerance")) return fail("--tolerance is for a comparison", "drop it, or add --baseline");
    return Value();
  }
  if (rounds < kFewestRoundsToCompare)
    return fail(fmt::format("--baseline needs {} rounds to tell the noise", kFewestRoundsToCompare), "raise --rounds");
  const Result<std::string> path = arguments.required("baseline");
  RECKON_TRY(path);
  const Result<std::string> text = read_file(*path);
  RECKON_TRY(text);
  Result<Value> baseline = parse_baseline(*text, workload);
  if (!baseline) return fail("cannot compare with " + *path, baseline.error());
  return baseline;
}

bool has_regressed(const Value& result) { return result.at("/comparison/regressed").is_true(); }

void remark_on_idle_reconcilers(const Value& result) {
  for (const Value& row : result["reconcilers"].items()) {
    if (row["writes"].integer() == 0)
      remark(fmt::format("{} wrote nothing; 'reckon plan -f' shows whether it waits for an object", row["name"].str()));
  }
}

Result<Exit> run(const Arguments& arguments) {
  const Result<int64_t> rounds = arguments.integer("rounds", 5, 1, 100);
  RECKON_TRY(rounds);
  const Result<int64_t> tolerance = arguments.integer("tolerance", 25, 0, 10'000);
  RECKON_TRY(tolerance);
  const Result<ChosenWorkload> workload = choose_workload(arguments);
  RECKON_TRY(workload);
  const Result<Value> baseline = read_baseline(arguments, workload->description, *rounds);
  RECKON_TRY(baseline);
  const Result<std::vector<LogReader>> logs = workload_logs(arguments, *workload);
  RECKON_TRY(logs);

  BusyClock clock(nanoseconds_of<CLOCK_MONOTONIC>, nanoseconds_of<CLOCK_THREAD_CPUTIME_ID>);
  const auto measure = [&](const Value& first) -> Result<Value> {
    const Result<Value> measured =
        measure_engine(*logs, workload->controllers, [&] { return clock.now(); }, static_cast<int>(*rounds));
    RECKON_TRY(measured);
    const Value comparison =
        *baseline ? compare_with_baseline(*baseline, *measured, static_cast<double>(*tolerance) / 100, first) : Value();
    return measured->with_member("workload", workload->description).with_member("comparison", comparison);
  };
  Result<Value> result = measure({});
  if (result && has_regressed(*result)) {
    remark("a cost seems to have grown, so all is measured again");
    result = measure((*result)["comparison"]);
  }
  RECKON_TRY(result);
  if (!print_structured(arguments, *result)) print(measurement_text(*result));
  if (arguments.has("filename")) remark_on_idle_reconcilers(*result);
  if (has_regressed(*result)) return Exit::kFinding;
  if (*baseline) RECKON_TRY(check_reducers_judged((*result)["comparison"]));
  return Exit::kSuccess;
}

}  // namespace

Command bench_command() {
  return {"bench",
          "[SOURCE]",
          "Measure what reconciling costs, on a recording or on generated workloads",
          "reckon bench ./data",
          0,
          1,
          {{"controllers", "NAMES", "Which to measure, separated by commas (default all)"},
           {"filename", "FILE", "Generate the workload from these sample manifests, or a folder of them", 'f'},
           {"objects", "N", "How many objects each generated workload reconciles (default 100)"},
           {"changes", "N", "How many changes it then takes (default 10 for each object)"},
           {"seed", "N", "Chooses other changes (default 1)"},
           {"rounds", "N", "How often to measure (default 5)"},
           {"baseline", "FILE", "Compare with an earlier -o json or -o yaml, and exit 1 on a regression"},
           {"tolerance", "PERCENT", "How much a cost may grow, on top of the measured noise (default 25)"},
           kOutputFlag,
           kSourceKeyFlag},
          run};
}

}  // namespace reckon
