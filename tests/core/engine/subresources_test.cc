// The scale and eviction subresources, and field selectors.
#include <gmock/gmock.h>

#include "reckon/selector.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kParts = R"(
{apiVersion: test.dev/v1, kind: Part, metadata: {namespace: a, name: here}, spec: {place: x, copies: 1}}
---
{apiVersion: test.dev/v1, kind: Part, metadata: {namespace: a, name: there}, spec: {place: z, copies: 1}}
)";

Controller for_parts_at_x(const std::function<Change(const Object&)>& change, int rights, Watch watch = Watch::kAll) {
  Controller controller = widget_controller([change](const View& view, const Key& key) {
    Plan plan;
    for (const Object& part : view.list(kPart, key.ns(), "", "spec.place=x")) plan.also(change(part));
    return plan;
  });
  controller.uses[1] = {kPart, watch, rights};
  return controller;
}

Change to_three(const Object& part) { return Change::scale(part, 3, "/spec/copies"); }

TEST(Subresources, ScalingFollowsTheFieldSelectorAndIsRepaired) {
  for (const Watch watch : {Watch::kAll, Watch::kAsRead}) {
    Scenario cluster({for_parts_at_x(to_three, kMayScale, watch)});
    EXPECT_THAT(cluster.given(kOneWidget).given(kParts).settle().writes(), ElementsAre("scale Part a/here"));
    EXPECT_THAT(cluster.patch("Part/there", "spec: {place: x}").settle().writes(), ElementsAre("scale Part a/there"));
    EXPECT_EQ(cluster.patch("Part/here", "spec: {copies: 9}").settle().get("Part/here", "/spec/copies"), 3);
    EXPECT_EQ(cluster.patch("Part/here", "spec: {place: q, copies: 9}").settle().get("Part/here", "/spec/copies"), 9);
    EXPECT_THAT(cluster.divergences(), IsEmpty());
  }
}

TEST(Subresources, EachNeedsItsOwnRight) {
  Scenario scaling({for_parts_at_x(to_three, kMayPatch)});
  EXPECT_THAT(scaling.given(kOneWidget).given(kParts).settle().error("Widget/w"), HasSubstr("the right to scale"));
  Scenario evicting({for_parts_at_x(Change::evict, kMayDelete)});
  EXPECT_THAT(evicting.given(kOneWidget).given(kParts).settle().error("Widget/w"), HasSubstr("the right to evict"));
}

TEST(Subresources, ARefusedEvictionIsTriedAgain) {
  Scenario cluster({for_parts_at_x(Change::evict, kMayEvict)});
  cluster.cluster().admission = [](const Key&, const Value&) {
    return yaml("{kind: Status, code: 429, message: budget}");
  };
  EXPECT_TRUE(cluster.given(kOneWidget).given(kParts).advance(kMinute).get("Part/here"));
  cluster.cluster().admission = nullptr;
  EXPECT_FALSE(cluster.advance(kMinute).get("Part/here"));
  EXPECT_TRUE(cluster.get("Part/there"));
}

TEST(FieldSelector, MatchesAsTheApiServerDoes) {
  const Value node = yaml("{kind: Node, metadata: {name: 'a,b=c'}, spec: {size: 3}}");
  for (const char* selector :
       {"", "spec.unschedulable=false", R"(metadata.name==a\,b\=c)", "spec.size=3,spec.none=", "spec.none!=x"})
    EXPECT_TRUE(field_selector_matches(selector, node)) << selector;
  for (const char* selector : {"spec.unschedulable=true", "spec.size!=3", "spec.size=3,spec.none=x", "spec.size", "=3"})
    EXPECT_FALSE(field_selector_matches(selector, node)) << selector;
  EXPECT_TRUE(field_selector_matches("status.successful=1", yaml("{kind: Job, status: {succeeded: 1}}")));
}

}  // namespace
}  // namespace reckon
