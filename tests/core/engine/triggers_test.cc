#include <gmock/gmock.h>

#include "reckon/json.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kOneSecret =
    "{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: s}, data: {k: Y2FuYXJ5}}";
constexpr QuestionType kSalt{"salt", QuestionType::Mode::kRandom};
constexpr QuestionType kPoll{"poll", QuestionType::Mode::kLive};
constexpr QuestionType kLaunch{"launch", QuestionType::Mode::kAction};

Plan report(const View& view, const Value& seen) {
  return Plan().report(Change::edit(view.self()).set("/status/seen", seen));
}

Plan reports_secret(const View& view, const Key&) {
  return report(view, static_cast<bool>(view.get(kSecret, "a", view.self().str("/spec/secret")).at("/data/k")));
}

TEST(Triggers, OnlyAChangeToWhatWasReadRunsTheReducer) {
  Scenario cluster({widget_controller()});
  cluster.given(kOneWidget).settle().decisions();
  cluster.patch("Widget/w", "{spec: {unread: 2}, metadata: {labels: {p: q}}}").patch("Part/w", "status: {beat: 1}");
  const Value widget = cluster.get("Widget/w");
  cluster.given_object(widget.with("/status/conditions/[type=Theirs]", yaml("{type: Theirs, status: 'True'}")));
  EXPECT_EQ(cluster.settle().decisions(), 0);

  const Seq before = cluster.state().last_seq();
  cluster.patch("Widget/w", "spec: {part: {size: 2}}").settle();
  const Decision& decision = *cluster.records().at(before + 2).as<Decision>();
  EXPECT_EQ(decision.trigger, (Trigger{Cause::kChange, before + 2, Key(kWidget, "a", "w")}));
}

TEST(Triggers, AnAbsentObjectWakesItsReaderAndOnlyReadSecretsAreFetched) {
  Scenario cluster({widget_controller(reports_secret)});
  cluster.given(kOneWidget)
      .patch("Widget/w", "spec: {secret: s}")
      .given_object(yaml(kOneSecret).with("/metadata/name", "other"));
  EXPECT_EQ(cluster.settle().get("Widget/w", "/status/seen"), false);
  EXPECT_EQ(cluster.given(kOneSecret).settle().get("Widget/w", "/status/seen"), true);
  EXPECT_FALSE(cluster.state().objects().object({kSecret, "a", "other"}));

  cluster.patch("Widget/w", "spec: {secret: null}").advance(SourceTable::kLinger);
  EXPECT_FALSE(cluster.state().objects().object({kSecret, "a", "s"}));
  EXPECT_THAT(cluster.divergences(), IsEmpty());
}

TEST(Triggers, AListWakesOnMembershipAndOnFieldsRead) {
  Scenario cluster({widget_controller([](const View& view, const Key&) {
    Value sizes = Value::array();
    for (const Object& part : view.list(kPart, "", "pick=me")) sizes = sizes.appended(part.at("/spec/size"));
    return report(view, sizes);
  })});
  cluster.given(kOneWidget)
      .given("{apiVersion: test.dev/v1, kind: Part, metadata: {namespace: b, name: p}, spec: {size: 1}}")
      .settle();
  EXPECT_EQ(cluster.patch("Part/p", "metadata: {labels: {pick: me}}").settle().get("Widget/w", "/status/seen"),
            yaml("[1]"));
  EXPECT_EQ(cluster.patch("Part/p", "spec: {size: 2}").settle().get("Widget/w", "/status/seen"), yaml("[2]"));
  cluster.decisions();
  EXPECT_EQ(cluster.patch("Part/p", "spec: {colour: red}").settle().decisions(), 0);
  EXPECT_EQ(cluster.remove("Part/p").settle().get("Widget/w", "/status/seen"), yaml("[]"));
}

TEST(Triggers, AFailingSourceSuspendsOnlyItsReaders) {
  Scenario cluster({widget_controller(reports_secret)});
  cluster.fail_sources("Secret", kForbidden).given(kOneSecret).given(kOneWidget).patch("Widget/w", "spec: {secret: s}");
  cluster.given_object(yaml(kOneWidget).with("/metadata/name", "free")).settle();
  EXPECT_THAT(cluster.writes(), ElementsAre("patch-status Widget a/free"));
  EXPECT_THAT(cluster.waits_for("Widget/w"), HasSubstr("Secret a/s, which fails"));
  EXPECT_EQ(cluster.fail_sources("Secret", "").settle().get("Widget/w", "/status/seen"), true);
}

TEST(Triggers, AReducerThatThrowsHarmsOnlyItsObject) {
  Scenario cluster({widget_controller([](const View& view, const Key& key) {
    if (key.name() == "w") throw std::runtime_error("boom");
    return report(view, 1);
  })});
  cluster.given(kOneWidget).given_object(yaml(kOneWidget).with("/metadata/name", "fine")).settle().decisions();
  EXPECT_EQ(cluster.get("Widget/fine", "/status/seen"), 1);
  EXPECT_EQ(cluster.advance(kSecond).decisions(), 7);
}

TEST(Triggers, ATimerFiresOnceAndSurvivesARestart) {
  Scenario cluster({widget_controller([](const View& view, const Key&) {
    const Time due = Scenario::kStartTime + kHour;
    return view.now() < due ? Plan().wake_at(due) : report(view, "late");
  })});
  EXPECT_THAT(cluster.given(kOneWidget).settle().restart().advance(kHour - 1).writes(), IsEmpty());
  EXPECT_EQ(cluster.advance(1).get("Widget/w", "/status/seen"), "late");
  EXPECT_THAT(cluster.divergences(), IsEmpty());
}

TEST(Triggers, AWidelyReadChangeDoesNotHoldUpAnotherKey) {
  Scenario cluster({widget_controller(reports_secret)});
  cluster.given(kOneWidget);
  for (int i = 0; i < 300; ++i)
    cluster.given_object(yaml(kOneWidget).with("/metadata/name", "n" + std::to_string(i)).with("/spec/secret", "s"));
  cluster.settle().writes();
  const std::vector<std::string> writes = cluster.given(kOneSecret).patch("Widget/w", "status: null").settle().writes();
  ASSERT_EQ(writes.size(), 301);
  EXPECT_LT(std::ranges::find(writes, "patch-status Widget a/w") - writes.begin(), 2);
}

TEST(Triggers, AControllerStartsAndStopsWithItsKind) {
  Scenario cluster({widget_controller()});
  cluster.fail_sources("Widget", kNotServed).given(kOneWidget).settle();
  EXPECT_EQ(cluster.state().sources().all().size(), 1);
  EXPECT_TRUE(cluster.fail_sources("Widget", "").settle().get("Part/w"));
  cluster.fail_sources("Widget", kNotServed).advance(SourceTable::kLinger);
  EXPECT_EQ(cluster.state().sources().all().size(), 1);
  EXPECT_EQ(cluster.state().objects().size(), 0);
}

TEST(Triggers, TheWatchFilterLeavesOthersObjectsAlone) {
  Scenario cluster({widget_controller()}, [](Settings& settings) { settings.watch_filter = "blue"; });
  EXPECT_THAT(cluster.given(kOneWidget).settle().writes(), IsEmpty());
  EXPECT_TRUE(
      cluster.patch("Widget/w", "metadata: {labels: {cluster.x-k8s.io/watch-filter: blue}}").settle().get("Part/w"));
}

TEST(Questions, ARandomAnswerOutlivesARestartAndALiveOneDoesNot) {
  Scenario cluster({widget_controller([](const View& view, const Key&) {
    const Value salt = view.ask(question(kSalt, view.self().uid(), "canary"));
    return report(view, Value::array({salt["n"], view.ask(question(kPoll, 1))["n"]}));
  })});
  int salts = 0;
  int polled = 10;
  cluster.answerer = [&](const Key& asked) {
    return Value::object({{"n", asked.kind() == "salt" ? ++salts : polled}, {"secret", "canary"}});
  };
  EXPECT_EQ(cluster.given(kOneWidget).settle().get("Widget/w", "/status/seen"), yaml("[1, 10]"));
  polled = 11;
  EXPECT_EQ(cluster.restart().settle().get("Widget/w", "/status/seen"), yaml("[1, 11]"));
  EXPECT_EQ(cluster.remove("Widget/w").settle().state().objects().size(), 0);
  EXPECT_THAT(cluster.divergences(), IsEmpty());
}

TEST(Questions, AnInterruptedActionIsNotDoneAgain) {
  Scenario cluster({widget_controller(
      [](const View& view, const Key&) { return report(view, view.try_ask(question(kLaunch, 1)).reason); })});
  cluster.given(kOneWidget).settle().restart();
  cluster.answerer = [](const Key&) -> Value { throw std::logic_error("asked again"); };
  EXPECT_EQ(cluster.settle().get("Widget/w", "/status/seen"), kOutcomeUnknown);
}

}  // namespace
}  // namespace reckon
