#include "replay/bench/baseline.h"

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <utility>

#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/scenario.h"

namespace reckon {
namespace {

Value saved() {
  return yaml(R"(
rounds: 5
workload: {controllers: [a, b], objects: 10, changes: 100, seed: 1}
costs: [{name: log, count: 7, seconds: 0.1, units: 100, spread: 0.05}]
)");
}

Value verdict(std::string_view change, const Value& baseline = saved()) {
  const Value now = baseline.with("/costs/0", apply_merge_patch(baseline.at("/costs/0"), yaml(change)));
  const Value comparison = compare_with_baseline(baseline, now, 0.25);
  EXPECT_EQ(comparison["regressed"], comparison.at("/costs/0/verdict") == "slower");
  return comparison.at("/costs/0/verdict");
}

TEST(Baseline, ACostMayGrowByTheToleranceAndBothSpreads) {
  EXPECT_EQ(verdict("units: 134"), "same");
  EXPECT_EQ(verdict("units: 136"), "slower");
  EXPECT_EQ(verdict("{units: 136, spread: 0.1}"), "same");
  EXPECT_EQ(verdict("{units: 70, seconds: 0.07}"), "faster");
}

TEST(Baseline, OnABusierMachineItMayGrowFurtherButNeverDouble) {
  EXPECT_EQ(verdict("{units: 150, seconds: 0.15}"), "slower");
  EXPECT_EQ(verdict("{units: 150, seconds: 0.18}"), "same");
  EXPECT_EQ(verdict("{units: 200, seconds: 2}"), "slower");
}

TEST(Baseline, ABriefCostCountsOnlyOnceItIsLong) {
  const Value brief = saved().with("/costs/0/seconds", 0.0001);
  EXPECT_EQ(verdict("{units: 300, seconds: 0.0003}", brief), "too brief");
  EXPECT_EQ(verdict("{units: 3000, seconds: 0.003}", brief), "slower");
}

TEST(Baseline, ACostThatCameOrWentIsNoRegression) {
  EXPECT_EQ(compare_with_baseline(saved(), saved().with("/costs/0/name", "other"), 0), yaml(R"(
regressed: false
judged: 0
costs: [{name: other, count: 7, verdict: new}, {name: log, countBefore: 7, verdict: gone}]
)"));
}

TEST(Baseline, NoiseThatCouldHideADoublingIsNoPass) {
  EXPECT_EQ(verdict("{units: 190, spread: 0.8}"), "too noisy");
  EXPECT_EQ(verdict("{units: 300, seconds: 0.3, spread: 0.8}"), "slower");
}

TEST(Baseline, TheSameCostMustBeSlowerInBothMeasurements) {
  const Value slow = saved().with("/costs/0/units", 300);
  const auto again = [&](const Value& first) {
    return compare_with_baseline(saved(), slow, 0.25, compare_with_baseline(saved(), first, 0.25));
  };
  EXPECT_EQ(again(slow)["regressed"], true);
  EXPECT_EQ(again(saved())["regressed"], false);
  EXPECT_EQ(unjudged_text(again(saved())), "1 too noisy");
}

TEST(Baseline, AComparisonMustJudgeAReducer) {
  const auto check = [](const Value& before, const Value& now) {
    const Result<void> checked = check_reducers_judged(compare_with_baseline(before, now, 0.25));
    return checked ? "" : checked.error().text();
  };
  const Value reducer = saved().with("/costs/0/name", "reduce a/A");
  const Value brief = reducer.with("/costs/0/seconds", 0.0001);
  EXPECT_EQ(check(reducer, reducer), "");
  EXPECT_THAT(check(saved(), saved()), ::testing::HasSubstr("no reducer ran"));
  EXPECT_THAT(check(brief, brief), ::testing::HasSubstr("1 too brief"));
  EXPECT_THAT(check(saved(), reducer), ::testing::HasSubstr("1 gone, 1 new"));
}

TEST(Baseline, RemarksAboveItAreSkipped) {
  EXPECT_EQ(parse_baseline("reckon: one: two\n" + to_json(saved()), saved()["workload"]).value(), saved());
}

TEST(Baseline, AnUnfitOneIsRefusedWithTheCause) {
  const auto patched = [](std::string_view patch) { return to_json(apply_merge_patch(saved(), yaml(patch))); };
  const std::pair<std::string, const char*> rows[] = {
      {"", "empty"},
      {to_json(saved()).substr(0, 40), "neither JSON nor YAML"},
      {"kind: Pod", "not a result of bench"},
      {"Some text", "not a result of bench"},
      {"stages: []", "older release"},
      {patched("costs: [{name: log, count: 7, seconds: 1, units: many, spread: 0}]"),
       "needs a number from 0 up in units"},
      {patched("workload: {seed: null}"), "lacks seed, so it is cut short"},
      {"Engine only: one thread", "holds the tables"},
      {patched("rounds: 1"), "too few rounds"},
      {patched("workload: {objects: 20}"), "--objects 20, and this run has 10"},
      {patched("workload: {changes: 0}"), "--changes 0, and this run has 100"},
      {patched("workload: {seed: 2}"), "--seed 2, and this run has 1"},
      {patched("workload: {controllers: [a]}"), "--controllers a, and this run has a,b"},
      {patched("workload: {samples: x}"), "sample manifests, and this run has a generated workload"},
      {patched("workload: {recording: x}"), "a recording, and this run has a generated workload"}};
  EXPECT_EQ(parse_baseline(to_json(saved()), saved()["workload"]).value(), saved());
  for (const auto& [text, cause] : rows) {
    const Result<Value> baseline = parse_baseline(text, saved()["workload"]);
    ASSERT_FALSE(baseline) << text;
    EXPECT_THAT(baseline.error().text(), ::testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace reckon
