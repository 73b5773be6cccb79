#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A Part, and after it a Secret.
Plan reduce(const View& view, const Key& key) {
  const Object widget = view.self();
  Plan plan;
  if (widget.at("/spec/urgent")) plan.urgent();
  const Value seen =
      widget.at("/spec/follows") ? view.get(kPart, key.ns(), key.name()).at("/metadata/resourceVersion") : Value();
  return plan.then(Change::ensure(view.get(kPart, key.ns(), key.name())).set("/spec", widget.at("/spec/part")))
      .then(Change::edit(view.get(kSecret, key.ns(), key.name())).label("step", widget.at("/spec/step")))
      .then(Change::edit(widget).set("/status/seen", seen));
}

class Rival : public ::testing::Test {
 protected:
  void SetUp() override {
    cluster.given(kOneWidget).given("{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: w}}");
    cluster.patch("Widget/w", "spec: {part: {colour: red}}").settle().writes();
  }
  void TearDown() override { EXPECT_THAT(cluster.divergences(), IsEmpty()); }

  void edit(std::string_view manager, std::string_view field = "size", int value = 9) {
    cluster.patch("Part/w", fmt::format("{{spec: {{{1}: {2}}}, metadata: {{managedFields: [{{manager: {0}, fieldsV1: "
                                        "{{'f:spec': {{'f:{1}': {{}}}}}}}}]}}}}",
                                        manager, field, value));
    cluster.settle();
  }

  bool repaired() const { return cluster.get("Part/w", "/spec") == cluster.get("Widget/w", "/spec/part"); }

  // Undoes each repair within a second. Returns how many writes reckon sent.
  size_t fight(Duration duration, const std::function<void()>& undo) {
    for (const Time end = cluster.now() + duration; cluster.now() < end; cluster.advance(kSecond)) {
      for (int round = 0; round < 10 && repaired(); ++round) undo();
    }
    if (repaired()) undo();
    return cluster.writes().size();
  }
  size_t fight(Duration duration) {
    return fight(duration, [&] { edit("gitops"); });
  }

  Scenario cluster{{widget_controller(reduce)}};
};

TEST_F(Rival, IsFoughtEverMoreSlowlyAndNamed) {
  EXPECT_EQ(fight(kMinute), 5 + 5);  // At once; then after 1, 2, 4, 8 and 16 s.
  EXPECT_THAT(cluster.waits_for("Widget/w"), HasSubstr("gitops keeps undoing the patch of Part a/w"));
  ASSERT_FALSE(cluster.events().empty());
  const Value event = cluster.events().back().object;
  EXPECT_EQ(event["reason"], "WriteUndone");
  EXPECT_EQ(event.at("/involvedObject/kind"), "Widget");
  EXPECT_THAT(event["message"].str(), HasSubstr("gitops"));
  fight(kHour);
  EXPECT_EQ(fight(kHour), 12);
}

TEST_F(Rival, ThatSetsANewValueEachTimeIsBackedOffToo) {
  int value = 10;
  EXPECT_EQ(fight(kMinute, [&] { edit("scaler", "size", ++value); }), 10);
}

TEST_F(Rival, ThatTakesTurnsAtTwoFieldsIsBackedOffToo) {
  int round = 0;
  fight(kMinute, [&] {
    edit("gitops", "size", ++round + 10);
    edit("gitops", "colour", round);
  });
  EXPECT_LT(round, 15);
  EXPECT_GT(round, 5);
}

TEST_F(Rival, ThatDeletesIsBackedOffAndNobodyIsBlamed) {
  EXPECT_EQ(fight(kMinute, [&] { cluster.remove("Part/w").settle(); }), 9);
  EXPECT_THAT(cluster.waits_for("Widget/w"), HasSubstr("an unnamed writer keeps undoing the create of Part a/w"));
}

TEST_F(Rival, ThatStopsIsRepairedAndForgotten) {
  fight(kMinute);
  cluster.advance(kMinute);
  EXPECT_TRUE(repaired());
  EXPECT_THAT(cluster.state().tasks().all()[0]->held, IsEmpty());
  edit("gitops");
  EXPECT_TRUE(repaired());
}

TEST_F(Rival, DoesNotHoldBackTheRepairOfAnotherEdit) {
  fight(kMinute);
  edit("gitops", "colour");
  EXPECT_TRUE(repaired());
  edit("kubectl-edit");
  EXPECT_TRUE(repaired());
  edit("gitops");
  EXPECT_FALSE(repaired());
}

TEST_F(Rival, DoesNotHoldBackANewWish) {
  fight(kMinute);
  cluster.patch("Widget/w", "spec: {part: {size: 2}}").settle();
  EXPECT_TRUE(repaired());
}

TEST_F(Rival, NeitherHoldsBackALaterStageNorLetsItOvertake) {
  fight(kMinute);
  EXPECT_THAT(cluster.patch("Widget/w", "spec: {step: two}").settle().writes(),
              ElementsAre("patch Part a/w", "patch Secret a/w"));
}

TEST_F(Rival, IsBackedOffAlthoughAStatusFollowsEachUndoing) {
  int rounds = 0;
  cluster.patch("Widget/w", "spec: {follows: true}").settle();
  fight(kMinute, [&] { edit("gitops", "size", ++rounds + 10); });
  EXPECT_EQ(rounds, 11);
  EXPECT_EQ(cluster.get("Widget/w", "/status/seen"), cluster.get("Part/w", "/metadata/resourceVersion"));
}

TEST(RivalOnAStatus, IsBackedOffWhateverTimesItsConditionsHave) {
  Scenario cluster({widget_controller([](const View& view, const Key&) {
    const Value conditions = Value::array({Value::object({{"lastTransitionTime", format_time(view.now())}})});
    return view.self().at("/status/old")
               ? Plan()
               : Plan().then(Change::edit(view.self()).set("/status/old/conditions", conditions));
  })});
  cluster.given(kOneWidget);
  for (int i = 0; i < 20; ++i) cluster.advance(kSecond).patch("Widget/w", "status: {old: null}");
  EXPECT_LT(cluster.writes().size(), 10);
}

TEST_F(Rival, DoesNotHoldBackAnUrgentPlan) {
  fight(kMinute);
  cluster.patch("Widget/w", "spec: {urgent: true}").settle();
  for (int round = 0; round < 20; ++round) {
    ASSERT_TRUE(repaired());
    edit("gitops");
  }
}

TEST_F(Rival, IsNotSuspectedWhenWeChangeOurMind) {
  for (int round = 0; round < 20; ++round) {
    cluster.patch("Widget/w", fmt::format("spec: {{part: {{size: {}}}}}", round % 2)).settle();
    ASSERT_TRUE(repaired());
  }
  EXPECT_THAT(cluster.events(), IsEmpty());
}

}  // namespace
}  // namespace reckon
