#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "reckon/workload.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

constexpr const char* kWithSecret = R"(
{apiVersion: test.dev/v1, kind: Widget, metadata: {name: w}, spec: {secret: s, mode: fast, part: {size: 1}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}}
)";

Plan reduce_strictly(const View& view, const Key& key) {
  if (view.self().at("/spec/mode") != "fast") return Plan().failed("no such mode");
  if (!view.get(kSecret, key.ns(), view.self().str("/spec/secret"))) return Plan().waiting("its Secret");
  return reduce_widget(view, key);
}

TEST(Samples, AreCopiedWithWhatTheyReferToAndEditedOnlyWhereTheReducerAgrees) {
  Scenario scenario({widget_controller(reduce_strictly)});
  play_samples(scenario, {30, 300}, kWithSecret);

  const std::vector<Value> widgets = scenario.cluster().list({kWidget, "", ""});
  ASSERT_EQ(widgets.size(), 30);
  for (const Value& widget : widgets) {
    EXPECT_EQ(widget["spec"].without("/part"), yaml("{secret: s, mode: fast}"));
    EXPECT_EQ(widget.at("/status/conditions/0/status"), "True");
  }
  const auto resized =
      std::ranges::count(widgets, Value(2), [](const Value& one) { return one.at("/spec/part/size"); });
  EXPECT_THAT(resized, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(30)));
  EXPECT_THAT(scenario.writes(), ::testing::Contains(StartsWith("create Part")).Times(::testing::Gt(30)));
}

TEST(Samples, OfAClusterScopedKindGetNewNames) {
  Scenario scenario({{"nodes", "", {{kNode, [](const View&, const Key&) { return Plan(); }}}, {{kNode}}}});
  play_samples(scenario, {5, 20}, "{apiVersion: v1, kind: Node, metadata: {name: worker}}");
  EXPECT_EQ(scenario.cluster().objects().size(), 5);
}

TEST(Samples, ThatCannotBeMeasuredAreRefused) {
  const auto play = [](const std::string& manifests) {
    return [manifests] {
      Scenario scenario({widget_controller(reduce_strictly)});
      play_samples(scenario, {2, 2}, manifests);
    };
  };
  EXPECT_THAT(play(std::string(kOneWidget)),
              ThrowsMessage<std::invalid_argument>(HasSubstr("Widget a/w: no such mode")));
  EXPECT_THAT(play("{apiVersion: v1, kind: Secret, metadata: {name: s}}"),
              ThrowsMessage<std::invalid_argument>(HasSubstr("none of the samples")));
  EXPECT_THAT(play("kind: Widget"), ThrowsMessage<std::invalid_argument>(HasSubstr("no /apiVersion")));
}

}  // namespace
}  // namespace reckon
