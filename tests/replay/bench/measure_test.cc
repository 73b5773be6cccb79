#include "replay/bench/measure.h"

#include <gmock/gmock.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "reckon/workload.h"
#include "replay/bench/baseline.h"
#include "replay/bench/busy_clock.h"
#include "replay/bench/measurement_text.h"
#include "replay/bench/timings.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// A machine on which a reading of the clock takes a microsecond, and a reducer as long as the test says.
class Measure : public ::testing::Test {
 protected:
  Measure() {
    Scenario scenario({widget_controller()});
    play_samples(scenario, {20, 40}, kOneWidget);
    scenario.given_object(yaml(kOneWidget).with("/metadata/name", kHeavy)).settle();
    records = scenario.records();
  }

  Value measure(int64_t reducer_micros, int64_t slowdown = 1) {
    int64_t now = 0;
    const Controller controller = widget_controller([&](const View& view, const Key& key) {
      now += (key.name() == kHeavy ? 50 : 1) * reducer_micros * 1000 * slowdown;
      return reduce_widget(view, key);
    });
    const LogReader log = log_in_memory(records).value();
    return measure_engine({&log, 1}, {&controller, 1}, [&] { return now += 1000 * slowdown; }, 3).value();
  }

  static constexpr const char* kHeavy = "heavy\x1b[2J";
  std::vector<Record> records;
};

TEST_F(Measure, TheReducersTimeIsToldFromTheDiff) {
  const Value quick = measure(100);
  const Value slow = measure(200);
  constexpr std::string_view kRow = "/reconcilers/[name=widget~1Widget]";
  EXPECT_GT(quick.at(kRow)["writes"].integer(), 20);
  EXPECT_EQ(quick.at(kRow)["count"], quick["reconciles"]);
  EXPECT_NEAR(slow.at(kRow)["reduceSeconds"].number() / quick.at(kRow)["reduceSeconds"].number(), 2, 0.02);
  EXPECT_EQ(slow.at(kRow)["diffSeconds"], quick.at(kRow)["diffSeconds"]);
  EXPECT_EQ(quick.at("/stages/[name=diff]/seconds"), quick.at(kRow)["diffSeconds"]);

  double sum = 0;
  for (const Value& stage : quick["stages"].items()) sum += stage["seconds"].number();
  EXPECT_NEAR(sum, quick["seconds"].number(), 1e-5);
}

TEST_F(Measure, TheCostliestObjectComesFirstAndStaysText) {
  const Value result = measure(100);
  EXPECT_EQ(result["costliestObjects"].size(), 10);
  EXPECT_EQ(result.at("/costliestObjects/0/object/name"), kHeavy);
  EXPECT_THAT(measurement_text(result), ::testing::AllOf(HasSubstr("widget: Widget a/heavy"), Not(HasSubstr("\x1b"))));
}

TEST_F(Measure, ASlowerReducerRegressesAndASlowerMachineDoesNot) {
  const Value baseline = measure(100);
  EXPECT_EQ(compare_with_baseline(baseline, measure(100, 2), 0.25)["regressed"], false);

  const Value result = measure(200);
  const Value comparison = compare_with_baseline(baseline, result, 0.25);
  EXPECT_EQ(comparison["regressed"], true);
  EXPECT_THAT(measurement_text(result.with_member("comparison", comparison)),
              ::testing::AllOf(HasSubstr("Regression: reduce widget/Widget costs 100% more"),
                               Not(HasSubstr("Regression: diff"))));
}

TEST_F(Measure, ACostIsTheMedianOfItsRoundsAndTheSlowestIsNoNoise) {
  const LogReader log = log_in_memory(records).value();
  const int64_t per_round = measure(1)["reconciles"].integer();
  const int64_t micros[] = {999, 8999, 1099, 899, 1049};  // And one for reading the clock.
  int64_t now = 0;
  int64_t runs = 0;
  const Controller controller = widget_controller([&](const View&, const Key&) {
    now += 1000 * micros[runs++ / per_round];
    return Plan();
  });
  const Value result = measure_engine({&log, 1}, {&controller, 1}, [&] { return now += 1000; }, 5).value();
  const Value cost = result.at("/costs/[name=reduce widget~1Widget]");
  EXPECT_EQ(cost["units"], 1050 * per_round);
  EXPECT_EQ(cost["spread"], 0.095);  // From 900 to 1100.
}

TEST_F(Measure, ADisturbanceInEachRoundAddsNothingToACost) {
  const LogReader log = log_in_memory(records).value();
  const int64_t per_round = measure(1)["reconciles"].integer();
  int64_t now = 0;
  int64_t runs = 0;
  const Controller controller = widget_controller([&](const View&, const Key&) {
    now += runs++ % (per_round + 1) == 0 ? 5'000'000 : 9000;
    return Plan();
  });
  const Value result = measure_engine({&log, 1}, {&controller, 1}, [&] { return now += 1000; }, 3).value();
  EXPECT_EQ(result.at("/costs/[name=reduce widget~1Widget]/units"), 10 * per_round);
}

TEST(Timings, KeepFewPartsOfMuchWorkAndLoseNone) {
  Timings timings;
  for (int i = 0; i < 100'001; ++i) timings.add({30, 10});
  const Value parts = timings.to_cost("fold")["parts"];
  double sum = 0;
  for (const Value& part : parts.items()) sum += part.number();
  EXPECT_LE(parts.size(), 4096);
  EXPECT_EQ(sum / Timings::kPartsPerUnit, 300'003);
}

int64_t fake_steady = 0;
int64_t fake_cpu = 0;

TEST(BusyClock, StandsStillWhileTheThreadDoesNotRun) {
  BusyClock clock([] { return fake_steady; }, [] { return fake_cpu; });
  const auto after = [&](int64_t running, int64_t waiting) {
    fake_cpu += running;
    fake_steady += running + waiting;
    return clock.now();
  };
  EXPECT_EQ(after(700, 0), 700);
  EXPECT_EQ(after(300, 4'000'000), 1000);
  EXPECT_EQ(after(2'000'000, 0), 2'001'000);
}

}  // namespace
}  // namespace reckon
