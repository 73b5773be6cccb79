#include <gmock/gmock.h>

#include "reckon/json.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Writes : public ::testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(cluster.divergences(), IsEmpty()); }

  Scenario cluster{{widget_controller()}};
};

Value refusal(std::string_view message) {
  return Value::object({{"kind", "Status"}, {"code", 422}, {"reason", "Invalid"}, {"message", message}});
}

TEST_F(Writes, StagesGoInOrderAndThenAllIsSilent) {
  cluster.given(kOneWidget).settle();
  EXPECT_THAT(cluster.writes(), ElementsAre("patch Widget a/w", "create Part a/w", "patch-status Widget a/w"));
  EXPECT_EQ(cluster.get("Part/w", "/metadata/ownerReferences/0/uid"), cluster.get("Widget/w", "/metadata/uid"));
  EXPECT_THAT(cluster.advance(kHour).writes(), IsEmpty());
  EXPECT_THAT(cluster.restart().settle().writes(), IsEmpty());
}

TEST_F(Writes, OwnedPartsAreRestoredWholeAndTheRestSurvives) {
  cluster.given(kOneWidget).settle().writes();
  cluster.patch("Part/w", "{spec: {size: 9, extra: 1}, metadata: {labels: {theirs: x}}}").settle();
  EXPECT_THAT(cluster.writes(), ElementsAre("patch Part a/w"));
  EXPECT_EQ(cluster.get("Part/w", "/spec"), yaml("size: 1"));
  EXPECT_EQ(cluster.get("Part/w", "/metadata/labels/theirs"), "x");
}

TEST_F(Writes, DefaultsAndPruningCauseNoFurtherRequest) {
  cluster.cluster().admission = [](const Key& key, const Value& object) {
    return key.kind() == "Part" ? object.with("/spec/port", object.at("/spec/port").or_else(80)).without("/spec/size")
                                : object;
  };
  EXPECT_EQ(cluster.given(kOneWidget).settle().writes().size(), 3);
  EXPECT_THAT(cluster.patch("Part/w", "metadata: {ownerReferences: null}").settle().writes(),
              ElementsAre("patch Part a/w"));
  EXPECT_THAT(cluster.restart().settle().writes(), IsEmpty());

  // The same patch as before, but now it would change something.
  EXPECT_THAT(cluster.patch("Part/w", "spec: {port: 81}").settle().writes(), ElementsAre("patch Part a/w"));
  EXPECT_EQ(cluster.get("Part/w", "/spec"), yaml("port: 80"));
}

TEST_F(Writes, ARefusalIsReportedAndRetriedWithBackoff) {
  cluster.cluster().admission = [](const Key& key, const Value& object) {
    return key.kind() == "Part" ? refusal("too small") : object;
  };
  cluster.given(kOneWidget).settle().writes();
  EXPECT_EQ(cluster.get("Widget/w", "/status/conditions/0/message"), "422 Invalid: too small");

  // 5 ms doubling: the 13th retry is due after 41 s, and later ones a minute apart.
  const std::vector<std::string> retries = cluster.advance(kMinute).writes();
  EXPECT_EQ(retries.size(), 13);
  EXPECT_THAT(retries, Each("create Part a/w"));

  cluster.cluster().admission = {};
  cluster.advance(kMinute);
  EXPECT_EQ(cluster.get("Widget/w", "/status/conditions/0/status"), "True");
}

TEST_F(Writes, AChangedBodyDoesNotWaitForTheBackoff) {
  cluster.cluster().admission = [](const Key&, const Value& object) {
    return object.at("/spec/size") == 1 ? refusal("no") : object;
  };
  cluster.given(kOneWidget).advance(kHour).patch("Widget/w", "spec: {part: {size: 2}}").settle();
  EXPECT_EQ(cluster.get("Part/w", "/spec/size"), 2);
}

TEST_F(Writes, DeletionWaitsForTheChildAndLeavesOthersFinalizers) {
  cluster.given(kOneWidget).settle();
  cluster.patch("Part/w", "metadata: {finalizers: [theirs]}")
      .patch("Widget/w", "metadata: {finalizers: [test.dev/part, other]}");
  cluster.remove("Widget/w").settle();
  EXPECT_EQ(cluster.waits_for("Widget/w"), "its Part to go");
  cluster.patch("Part/w", "metadata: {finalizers: null}").settle();
  EXPECT_EQ(cluster.get("Widget/w", "/metadata/finalizers"), yaml("[other]"));
}

TEST_F(Writes, ADeletedObjectLeavesNothingBehind) {
  cluster.given(kOneWidget).settle().remove("Widget/w").settle();
  EXPECT_THAT(cluster.cluster().objects(), IsEmpty());
  EXPECT_EQ(cluster.state().objects().size(), 0);
  EXPECT_EQ(cluster.state().tasks().size(), 0);
}

TEST(Events, FollowStoredTransitionsAndRepeatsAreCounted) {
  Scenario cluster({widget_controller([](const View& view, const Key&) {
    return Plan().report(
        Change::edit(view.self()).set("/status", view.self().at("/spec/part")).event("Normal", "Seen", "seen"));
  })});
  cluster.given(kOneWidget).settle().advance(kMinute);
  ASSERT_EQ(cluster.events().size(), 1);
  EXPECT_FALSE(cluster.events()[0].patch);
  EXPECT_EQ(cluster.events()[0].object.at("/involvedObject/uid"), cluster.get("Widget/w", "/metadata/uid"));

  for (int i = 0; i < 40; ++i) cluster.patch("Widget/w", "spec: {part: {size: " + std::to_string(i) + "}}").settle();
  ASSERT_EQ(cluster.events().size(), 25);
  EXPECT_EQ(cluster.events().back().patch["count"], 25);
  EXPECT_EQ(cluster.events().back().object["metadata"], cluster.events()[0].object["metadata"]);
}

TEST_F(Writes, AStandbyDecidesButDoesNotWrite) {
  cluster.set_leader(false);
  EXPECT_THAT(cluster.given(kOneWidget).settle().writes(), IsEmpty());
  EXPECT_GT(cluster.decisions(), 0);
  cluster.set_leader(true);
  EXPECT_EQ(cluster.settle().writes().size(), 3);
}

TEST_F(Writes, DataNestedTooDeeplyIsNeverWrittenBack) {
  bool cut = false;
  const Value deep = *parse_json_cutting(std::string(3000, '[') + std::string(3000, ']'), cut);
  cluster.given_object(yaml(kOneWidget).with("/spec/part/size", deep))
      .given_object(yaml(kOneWidget).with("/metadata/name", "fine"))
      .settle();
  EXPECT_FALSE(cluster.get("Part/w"));
  EXPECT_TRUE(cluster.get("Part/fine"));
}

TEST(WriteLimits, AWriteBeyondTheDeclaredRightsIsAnError) {
  Scenario cluster(
      {widget_controller([](const View& view, const Key&) { return Plan().then(Change::remove(view.self())); })});
  EXPECT_THAT(cluster.given(kOneWidget).settle().writes(), IsEmpty());
  EXPECT_THAT(cluster.records().back().as<Decision>()->error.str(), HasSubstr("does not declare the right to delete"));
}

TEST(WriteLimits, AReducerThatNeverSettlesIsSlowedDown) {
  Scenario cluster({widget_controller([](const View& view, const Key&) {
    return Plan().then(Change::edit(view.self()).set("/spec/n", view.self().at("/spec/n").integer() + 1));
  })});
  EXPECT_EQ(cluster.given(kOneWidget).settle().writes().size(), 64);
  EXPECT_EQ(cluster.advance(10 * kSecond).writes().size(), 10);
}

TEST(WriteLimits, ARefusalNeverQuotesASecret) {
  Scenario cluster({widget_controller([](const View& view, const Key&) {
    return Plan().then(Change::edit(view.get(kSecret, "a", "s")).set("/data/x", "eA=="));
  })});
  cluster.cluster().admission = [](const Key&, const Value&) { return refusal("bad value: canary"); };
  cluster.given(kOneWidget).given("{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: s}}").settle();
  const TaskState& task = *cluster.state().tasks().all().at(0);
  EXPECT_THAT(task.refusals.at(0).message.str(), ::testing::AllOf(HasSubstr("422 Invalid"), Not(HasSubstr("canary"))));
}

TEST(Shadow, ReportsTheNetDifferenceAndSendsNothing) {
  Scenario cluster({widget_controller()}, [](Settings& settings) { settings.shadow = true; });
  EXPECT_THAT(cluster.given(kOneWidget).settle().writes(), IsEmpty());
  std::vector<std::string> would;
  for (const Write& write : cluster.records().back().as<Decision>()->writes) {
    would.push_back(std::string(name_of(write.verb)) + " " + write.key.to_string());
  }
  EXPECT_THAT(would, ElementsAre("patch Widget a/w", "create Part a/w", "patch-status Widget a/w"));
  EXPECT_EQ(cluster.decisions(), 1);
  EXPECT_THAT(cluster.divergences(), IsEmpty());
}

}  // namespace
}  // namespace reckon
