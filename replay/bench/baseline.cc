#include "replay/bench/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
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

constexpr double kFewestUnits = 0.001;  // What a result is rounded to.

constexpr const char* kSaveOne = "save one with 'reckon bench -o json'";

// With more, a cost could double unseen.
constexpr double kMostNoise = 0.75;

Result<void> check_cost(const Value& cost) {
  if (!cost["name"].is_string()) return fail("one of its costs has no name", kSaveOne);
  for (const std::string_view figure : {"count", "seconds", "units", "spread"}) {
    if (std::isfinite(cost[figure].number()) && cost[figure].number(-1) >= 0) continue;
    return fail(fmt::format("its cost {} needs a number from 0 up in {}", brief(cost["name"]), figure), kSaveOne);
  }
  return {};
}

// With 2>&1, remarks stand above the result.
Result<Value> parse_result(std::string_view text) {
  if (text.starts_with("Engine only")) return fail("it holds the tables, which lack the noise", kSaveOne);
  const size_t brace = text.find("\n{");
  Result<Value> parsed = parse_yaml(text);
  if (!parsed && brace != std::string_view::npos && !text.starts_with('{')) parsed = parse_yaml(text.substr(brace));
  if (!parsed) return fail("it is cut short, or neither JSON nor YAML", with_advice(parsed.error(), kSaveOne));
  return parsed;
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
    if (!theirs[flag]) return fail(fmt::format("its workload lacks {}, so it is cut short", flag), kSaveOne);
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
  if (before["units"].number() < kFewestUnits) return row.with_member("verdict", "new");
  const double ratio = now["units"].number() / before["units"].number();
  const double noise = before["spread"].number() + now["spread"].number();
  const double allowed = tolerance + noise + allowance_for_load(before, now);
  std::string_view verdict = noise > kMostNoise ? "too noisy" : "same";
  if (ratio > 1 + allowed) verdict = "slower";
  if (ratio < 1 / (1 + allowed)) verdict = "faster";
  if (std::max(before["seconds"].number(), now["seconds"].number()) < kBriefestSeconds) verdict = "too brief";
  return row.with_member("verdict", verdict)
      .with_member("change", rounded(ratio - 1, 1e3))
      .with_member("allowed", rounded(allowed, 1e3));
}

bool is_judged(const Value& row) {
  return row["verdict"] == "same" || row["verdict"] == "slower" || row["verdict"] == "faster";
}

}  // namespace

Result<Value> parse_baseline(std::string_view text, const Value& workload) {
  const Result<Value> parsed = parse_result(text);
  RECKON_TRY(parsed);
  const Value& baseline = *parsed;
  if (!baseline) return fail("it is empty, as when the shell has sent the output to the same file", kSaveOne);
  if (!baseline["stages"] && !baseline["costs"]) return fail("it is not a result of bench", kSaveOne);
  if (baseline["costs"].empty() || !baseline["costs"].is_array() || !baseline["workload"].is_object())
    return fail("it lacks costs or workload, so it is cut short or from an older release", kSaveOne);
  for (const Value& cost : baseline["costs"].items()) RECKON_TRY(check_cost(cost));
  if (baseline["rounds"].integer() < kFewestRoundsToCompare) {
    return fail("it has too few rounds to tell its noise",
                fmt::format("save one with --rounds {} or more", kFewestRoundsToCompare));
  }
  RECKON_TRY(check_workload(baseline["workload"], workload));
  return baseline;
}

Value compare_with_baseline(const Value& baseline, const Value& measurement, double tolerance, const Value& first) {
  std::vector<Value> rows;
  for (const Value& now : measurement["costs"].items()) {
    const Value row = judge(cost_named(baseline, now["name"]), now, tolerance);
    const bool only_now = first && row["verdict"] == "slower" && cost_named(first, now["name"])["verdict"] != "slower";
    rows.push_back(only_now ? row.with_member("verdict", "too noisy") : row);
  }
  for (const Value& before : baseline["costs"].items()) {
    if (!cost_named(measurement, before["name"])) rows.push_back(judge(before, {}, tolerance));
  }
  const bool regressed = std::ranges::any_of(rows, [](const Value& row) { return row["verdict"] == "slower"; });
  return Value::object(
      {{"regressed", regressed}, {"judged", std::ranges::count_if(rows, is_judged)}, {"costs", Value::array(rows)}});
}

std::string unjudged_text(const Value& comparison) {
  std::map<std::string, int> counts;
  for (const Value& row : comparison["costs"].items()) {
    if (!is_judged(row)) ++counts[std::string(row["verdict"].str())];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, verdict));
  return join(parts, ", ");
}

Result<void> check_reducers_judged(const Value& comparison) {
  bool ran = false;
  for (const Value& row : comparison["costs"].items()) {
    if (!row["name"].str().starts_with("reduce ")) continue;
    if (is_judged(row)) return {};
    ran = true;
  }
  if (!ran) return fail("no reducer ran, so none was judged", "measure a workload, or a recording of the operator");
  return fail(fmt::format("no reducer could be judged (costs: {})", unjudged_text(comparison)),
              "measure a larger workload on a quiet machine, and save a new baseline");
}

}  // namespace reckon
