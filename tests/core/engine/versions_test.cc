#include <gmock/gmock.h>

#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::string_view kVersions[] = {"test.dev/v3", "test.dev/v2", "test.dev/v1"};
constexpr Kind kAnyWidget{.api_version = "test.dev/v1", .kind = "Widget", .resource = "widgets", .versions = kVersions};
constexpr Kind kAnyPart{.api_version = "test.dev/v1", .kind = "Part", .resource = "parts", .versions = kVersions};

Plan reduce(const View& view, const Key& key) {
  Change status = Change::edit(view.self());
  if (const std::optional<std::string> why = view.missing(kAnyPart))
    return Plan().report(status.set("/status/part", *why));
  const Object part = view.get(kAnyPart, key.ns(), key.name());
  return Plan()
      .then(Change::ensure(part).set("/spec/size", 1))
      .report(status.set("/status/part", part.key().api_version()));
}

class Versions : public ::testing::TestWithParam<Watch> {
 protected:
  void SetUp() override { cluster.given(kOneWidget); }
  void TearDown() override { EXPECT_THAT(cluster.divergences(), IsEmpty()); }
  Value part() { return cluster.settle().get("Widget/w", "/status/part"); }

  Scenario cluster{{{"widget",
                     "",
                     {{kAnyWidget, reduce}},
                     {{kAnyWidget, Watch::kAll, kMayPatchStatus}, {kAnyPart, GetParam(), kMayCreate | kMayPatch}}}}};
};

TEST_P(Versions, TheNewestServedIsUsed) {
  cluster.serve("test.dev/v1", "Part").serve("test.dev/v2", "Part");
  EXPECT_EQ(part(), "test.dev/v2");
  EXPECT_EQ(cluster.get("Part/w", "/apiVersion"), "test.dev/v2");
  EXPECT_THAT(cluster.writes(), ElementsAre("create Part a/w", "patch-status Widget a/w"));
}

TEST_P(Versions, TheChoiceFollowsUpgradesAndDowngrades) {
  cluster.serve("test.dev/v1", "Part");
  EXPECT_EQ(part(), "test.dev/v1");
  cluster.advance(kHour).serve("test.dev/v3", "Part");
  EXPECT_EQ(part(), "test.dev/v3");
  cluster.advance(kHour).fail_sources("Part", kNotServed, "test.dev/v3");
  EXPECT_EQ(part(), "test.dev/v1");
}

TEST_P(Versions, ANewerVersionThatCannotBeListedChangesNothing) {
  cluster.settle().writes();
  cluster.fail_sources("Part", kUnreachable, "test.dev/v3");
  EXPECT_THAT(cluster.advance(kHour).writes(), IsEmpty());
  EXPECT_THAT(cluster.restart().advance(kHour).writes(), IsEmpty());
}

TEST_P(Versions, ARestartOrTakeoverKeepsTheObjectsOfAnOlderVersion) {
  const size_t before = cluster.settle().records().size();
  EXPECT_THAT(cluster.restart().settle().writes(), IsEmpty());
  cluster.set_leader(false);
  cluster.set_leader(true);
  EXPECT_THAT(cluster.advance(kHour).writes(), IsEmpty());
  for (const Record& record : std::span(cluster.records()).subspan(before)) EXPECT_EQ(record.as<ObjectSeen>(), nullptr);
}

TEST_P(Versions, AReducerLearnsThatNoneIsServedAndThatOneIsAgain) {
  cluster.settle().fail_sources("Part", kNotServed);
  EXPECT_EQ(part(), "the cluster does not serve Part in test.dev/v3, v2 or v1");
  cluster.writes();
  EXPECT_THAT(cluster.restart().advance(kHour).writes(), IsEmpty());
  cluster.serve("test.dev/v2", "Part").fail_sources("Part", "");
  EXPECT_EQ(part(), "test.dev/v2");
}

TEST_P(Versions, AnObjectIsReconciledInOneVersionOnly) {
  cluster.settle().given_object(yaml(kOneWidget).with_member("apiVersion", "test.dev/v2")).settle();
  const std::vector<const TaskState*> tasks = cluster.state().tasks().all();
  ASSERT_EQ(tasks.size(), 1);
  EXPECT_EQ(tasks[0]->id.key.api_version(), "test.dev/v2");
  EXPECT_EQ(cluster.cluster().get(tasks[0]->id.key).at("/status/part"), "test.dev/v1");
}

TEST_P(Versions, ALogWithoutTablesFoldsAsFormatOneDid) {
  const auto refusals_left = [&](const Value& settings) {
    const TaskId id{"widget", Key(kWidget, "a", "w")};
    const Write write{.key = id.key};
    State state;
    for (const RecordBody& body : std::vector<RecordBody>{
             Started{settings}, ObjectSeen{id.key, {}, Origin::kList, yaml(kOneWidget)},
             Decision{.task = id, .writes = {write}}, WriteFinished{id, 3, id.key, WriteResult::kRefused},
             TimerFired{id}, Decision{.task = id, .error = "no"}}) {
      state.apply({state.last_seq() + 1, 0, body});
    }
    return state.tasks().find(id)->refusals.size();
  };
  const Value settings = cluster.settle().state().settings().to_value();
  EXPECT_EQ(refusals_left(settings), 0);
  EXPECT_EQ(refusals_left(settings.without("/controllers/0/versions")), 1);
}

INSTANTIATE_TEST_SUITE_P(, Versions, ::testing::Values(Watch::kAll, Watch::kAllOnDemand));

}  // namespace
}  // namespace reckon
