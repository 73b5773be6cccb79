#include "replay/bench/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "reckon/text.h"
#include "reckon/yaml.h"
#include "replay/bench/timings.h"
#include "replay/output/terminal.h"

namespace reckon {
namespace {

// A few interrupts or page faults can double what takes less.
constexpr double kBriefestSeconds = 0.001;

constexpr const char* kSaveOne = "save one with 'reckon bench -o json'";

bool is_cost(const Value& cost) {
  const auto is_amount = [&](std::string_view name) {
    return std::isfinite(cost[name].number()) && cost[name].number(-1) >= 0;
  };
  return cost["name"].is_string() && is_amount("count") && is_amount("seconds") && is_amount("units") &&
         is_amount("spread");
}

std::string flag_text(const Value& value) {
  if (!value.is_array()) return brief(value);
  std::vector<std::string> names;
  for (const Value& name : value.items()) names.emplace_back(name.str());
  return join(names, ",");
}

std::string_view sort_of(const Value& workload) {
  return workload["recording"] ? "a recording" : workload["samples"] ? "sample manifests" : "a generated workload";
}

Result<void> check_workload(const Value& theirs, const Value& ours) {
  constexpr const char* kAdvice = "measure the same, or save a new baseline";
  if (sort_of(theirs) != sort_of(ours))
    return fail(fmt::format("it measured {}, and this run has {}", sort_of(theirs), sort_of(ours)), kAdvice);
  if (theirs["recording"] != ours["recording"]) return fail("it measured another recording", kAdvice);
  if (theirs["samples"] != ours["samples"]) return fail("it measured other sample manifests", kAdvice);
  for (const std::string_view flag : {"controllers", "objects", "changes", "seed"}) {
    if (theirs[flag] == ours[flag]) continue;
    return fail(
        fmt::format("it measured --{} {}, and this run has {}", flag, flag_text(theirs[flag]), flag_text(ours[flag])),
        kAdvice);
  }
  return {};
}

Value cost_named(const Value& result, const Value& name) {
  for (const Value& cost : result["costs"].items()) {
    if (cost["name"] == name) return cost;
  }
  return {};
}

// A neighbour that contends for the caches slows real work more than the Yardstick, by up to as much again.
double allowance_for_load(const Value& before, const Value& now) {
  const double pace_before = before["seconds"].number() / before["units"].number();
  if (pace_before == 0 || now["units"].number() == 0) return 0;
  return std::clamp((now["seconds"].number() / now["units"].number() / pace_before) - 1, 0.0, 0.5);
}

Value judge(const Value& before, const Value& now, double tolerance) {
  const Value row = Value::object(
      {{"name", now["name"].or_else(before["name"])}, {"countBefore", before["count"]}, {"count", now["count"]}});
  if (!now) return row.with_member("verdict", "gone");
  if (before["units"].number() == 0) return row.with_member("verdict", "new");
  const double ratio = now["units"].number() / before["units"].number();
  const double allowed =
      tolerance + before["spread"].number() + now["spread"].number() + allowance_for_load(before, now);
  std::string_view verdict = "same";
  if (ratio > 1 + allowed) verdict = "slower";
  if (ratio < 1 / (1 + allowed)) verdict = "faster";
  if (std::max(before["seconds"].number(), now["seconds"].number()) < kBriefestSeconds) verdict = "too brief";
  return row.with_member("verdict", verdict)
      .with_member("change", rounded(ratio - 1, 1e3))
      .with_member("allowed", rounded(allowed, 1e3));
}

}  // namespace

Result<Value> parse_baseline(std::string_view text, const Value& workload) {
  const Result<Value> parsed = parse_yaml(text);
  if (!parsed) return fail("it is neither JSON nor YAML", with_advice(parsed.error(), kSaveOne));
  const Value& baseline = *parsed;
  if (!baseline) return fail("it is empty", kSaveOne);
  if (!baseline["stages"] && !baseline["costs"]) return fail("it is not a result of bench", kSaveOne);
  if (baseline["costs"].empty() || !baseline["workload"].is_object())
    return fail("it lacks costs or workload, so it is cut short or from an older release", kSaveOne);
  if (!baseline["costs"].is_array() || !std::ranges::all_of(baseline.member("costs").children(), is_cost))
    return fail("one of its costs lacks a name or a figure", kSaveOne);
  if (baseline["rounds"].integer() < kFewestRoundsToCompare) {
    return fail("it has too few rounds to tell its noise",
                fmt::format("save one with --rounds {} or more", kFewestRoundsToCompare));
  }
  RECKON_TRY(check_workload(baseline["workload"], workload));
  return baseline;
}

Value compare_with_baseline(const Value& baseline, const Value& measurement, double tolerance) {
  std::vector<Value> rows;
  for (const Value& now : measurement["costs"].items())
    rows.push_back(judge(cost_named(baseline, now["name"]), now, tolerance));
  for (const Value& before : baseline["costs"].items()) {
    if (!cost_named(measurement, before["name"])) rows.push_back(judge(before, {}, tolerance));
  }
  const bool regressed = std::ranges::any_of(rows, [](const Value& row) { return row["verdict"] == "slower"; });
  return Value::object({{"regressed", regressed}, {"costs", Value::array(rows)}});
}

}  // namespace reckon
