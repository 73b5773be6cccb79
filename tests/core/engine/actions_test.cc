#include <gmock/gmock.h>

#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr QuestionType kOrder{"order", QuestionType::Mode::kAction};
constexpr QuestionType kStock{"stock", QuestionType::Mode::kLive};

Controller asking(QuestionType type) {
  Controller controller = widget_controller([type](const View& view, const Key&) {
    const Object widget = view.self();
    const Attempt<Value> call = view.try_ask(question(type, widget.at("/spec/part")));
    if (!call.known() && !call.failed()) return Plan();
    return Plan().report(Change::edit(widget).set("/status/said", call.failed() ? call.reason : call.value["said"]));
  });
  controller.externals = {{type}};
  return controller;
}

class Outside : public ::testing::Test {
 protected:
  explicit Outside(QuestionType type = kOrder) : cluster({asking(type)}) {
    cluster.answerer = [this](const Key&) { return answer; };
    cluster.given(kOneWidget);
  }
  void TearDown() override { EXPECT_THAT(cluster.divergences(), IsEmpty()); }
  Value said() const { return cluster.get("Widget/w", "/status/said"); }

  Scenario cluster;
  Value answer = yaml("said: done");
};

TEST_F(Outside, AnActionThatWasAnsweredIsNotRepeated) {
  EXPECT_THAT(cluster.settle().actions(), SizeIs(1));
  EXPECT_THAT(cluster.restart().advance(kHour).actions(), IsEmpty());
  EXPECT_EQ(said(), "done");
}

TEST_F(Outside, AFailedActionIsTriedAgainWithBackOff) {
  cluster.fail_sources(kOrder.name, kCallFailed).advance(62 * kSecond);
  EXPECT_THAT(cluster.actions(), SizeIs(6));  // At 0, 1, 3, 7, 15 and 31 s.
  EXPECT_EQ(said(), kCallFailed);
  EXPECT_THAT(cluster.advance(10 * kMinute).actions(), SizeIs(10));
  cluster.fail_sources(kOrder.name, "").advance(kMinute);
  EXPECT_EQ(said(), "done");
}

TEST_F(Outside, AFailureDoesNotOutlastARestart) {
  cluster.fail_sources(kOrder.name, kCallFailed).settle().restart().fail_sources(kOrder.name, "").advance(kSecond);
  EXPECT_EQ(said(), "done");
}

TEST_F(Outside, AnInterruptedActionIsReportedAndThenRepeated) {
  answer = {};
  cluster.settle().restart().settle();
  EXPECT_EQ(said(), kOutcomeUnknown);
  answer = yaml("said: done");
  EXPECT_THAT(cluster.advance(kSecond).actions(), SizeIs(1));
  EXPECT_EQ(said(), "done");
}

TEST_F(Outside, AStandbyDoesNotActAndDoesNotRetry) {
  EXPECT_THAT(cluster.set_leader(false).advance(kHour).actions(), IsEmpty());
  EXPECT_THAT(cluster.fail_sources(kOrder.name, kCallFailed).set_leader(true).settle().actions(), SizeIs(1));
  EXPECT_THAT(cluster.set_leader(false).advance(kHour).actions(), IsEmpty());
}

TEST_F(Outside, AnActionFromBeforeARestartWaitsForTheNewLists) {
  cluster.set_leader(false).settle();
  cluster.cluster().remove({kWidget, "a", "w"}, cluster.now());
  EXPECT_THAT(cluster.restart().advance(kHour).actions(), IsEmpty());
}

TEST_F(Outside, ARetryWaitsWhileTheViewIsStale) {
  cluster.fail_sources(kOrder.name, kCallFailed).settle().actions();
  EXPECT_THAT(cluster.fail_sources("Widget", kUnreachable).advance(kHour).actions(), IsEmpty());
  EXPECT_THAT(cluster.fail_sources("Widget", "").settle().actions(), SizeIs(1));
}

TEST(OutsideWithAnAnswerer, AnInterruptedActionIsNotRepeated) {
  Controller controller = asking(kOrder);
  controller.externals.clear();
  Scenario cluster({controller});
  EXPECT_THAT(cluster.given(kOneWidget).settle().restart().advance(kHour).actions(), IsEmpty());
  EXPECT_EQ(cluster.get("Widget/w", "/status/said"), kOutcomeUnknown);
}

TEST(OutsideWithAsk, GoingBackFromAnUnansweredActionRepeatsTheEarlierOne) {
  Scenario cluster({widget_controller([](const View& view, const Key&) {
    view.ask(question(kOrder, view.self().at("/spec/part/size")));
    return Plan();
  })});
  cluster.answerer = [](const Key& asked) { return question_arguments(asked) == 1 ? Value::object() : Value(); };
  cluster.given(kOneWidget).settle().patch("Widget/w", "spec: {part: {size: 2}}").settle().actions();
  EXPECT_THAT(cluster.patch("Widget/w", "spec: {part: {size: 1}}").settle().actions(),
              ::testing::ElementsAre(question(kOrder, 1)));
}

TEST(OutsideInShadow, NothingActs) {
  Scenario shadow({asking(kOrder)}, [](Settings& settings) { settings.shadow = true; });
  EXPECT_THAT(shadow.given(kOneWidget).advance(kHour).actions(), IsEmpty());
  EXPECT_THAT(shadow.questions(), SizeIs(1));
}

struct Observing : Outside {
  Observing() : Outside(kStock) {}
};

TEST_F(Observing, AFailureIsNotKeptAsTheAnswer) {
  cluster.settle().fail_sources(kStock.name, kCallFailed).settle();
  EXPECT_EQ(said(), kCallFailed);
  cluster.fail_sources(kStock.name, "").settle();
  EXPECT_EQ(said(), "done");
}

TEST(Invariants, ARecordOutOfOrderIsABug) {
  State state;
  EXPECT_THAT([&] { state.apply({2, 0, TurnBegan{1}}); }, ::testing::ThrowsMessage<std::logic_error>(HasSubstr("seq")));
}

}  // namespace
}  // namespace reckon
