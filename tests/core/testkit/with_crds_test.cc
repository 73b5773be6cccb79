#include <gmock/gmock.h>

#include <stdexcept>

#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kCrds = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: test.dev
  names: {kind: Widget}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            spec: {properties: {part: {properties: {size: {}}}}}
            status: {properties: {conditions: {items: {x-kubernetes-preserve-unknown-fields: true}}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: test.dev
  names: {kind: Part}
  versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {size: {}}}}}}}]
)";

constexpr std::string_view kPartWithColour = R"(---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: test.dev
  names: {kind: Part}
  versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {colour: {}}}}}}}]
)";

auto throws(const std::string& text) { return ::testing::ThrowsMessage<std::logic_error>(HasSubstr(text)); }

Plan misread(const View& view, const Key& /*key*/) {
  return Plan().waiting(std::string(view.self().str("/spec/prat/size")));
}

Plan paint(const View& view, const Key& key) {
  return Plan().then(Change::ensure(view.get(kPart, key.ns(), key.name())).set("/spec", yaml("colour: red")));
}

TEST(WithCrds, AControllerThatKeepsToThemPasses) {
  Scenario cluster({widget_controller()});
  EXPECT_EQ(cluster.with_crds(kCrds).given(kOneWidget).settle().get("Part/w", "/spec/size"), 1);
}

TEST(WithCrds, AMisspeltReadFails) {
  Scenario cluster({widget_controller(misread)});
  cluster.with_crds(kCrds).given(kOneWidget);
  EXPECT_THAT([&] { cluster.settle(); },
              throws(R"(controller widget reads /spec/prat/size of Widget in test.dev/v1, but /spec has no field )"
                     R"("prat"; did you mean "part"?)"));
}

TEST(WithCrds, AMisspeltWriteFailsAlsoAfterARestart) {
  Scenario cluster({widget_controller(paint)});
  cluster.with_crds(kCrds).settle().restart().given(kOneWidget);
  EXPECT_THAT([&] { cluster.advance(kSecond); }, throws("controller widget writes /spec/colour of Part"));
  EXPECT_FALSE(cluster.get("Part/w"));
}

TEST(WithCrds, AMisspeltSensitivePathFailsAtOnce) {
  Controller controller = widget_controller();
  controller.uses[1].sensitive = {"/spec/sise"};
  Scenario cluster({controller});
  EXPECT_THAT([&] { cluster.with_crds(kCrds); }, throws("controller widget masks /spec/sise of Part"));
}

TEST(WithCrds, OneCallAllowsWhatAnyOfItsCrdsAllowsButEveryCallMustAllowIt) {
  Scenario together({widget_controller(paint)});
  together.with_crds(std::string(kCrds).append(kPartWithColour)).given(kOneWidget);
  EXPECT_EQ(together.settle().get("Part/w", "/spec/colour"), "red");

  Scenario apart({widget_controller(paint)});
  apart.with_crds(kPartWithColour).with_crds(kCrds).given(kOneWidget);
  EXPECT_THAT([&] { apart.settle(); }, throws("writes /spec/colour"));
}

TEST(WithCrds, TextThatWouldCheckNothingIsAnError) {
  Scenario cluster({widget_controller()});
  EXPECT_THAT([&] { cluster.with_crds("crds/widget.yaml"); }, throws("no CRD for a kind and version that is used"));
  EXPECT_THAT([&] { cluster.with_crds(kOneWidget); }, throws("no CRD for a kind and version that is used"));
  EXPECT_THAT([&] { cluster.with_crds("kind: CustomResourceDefinition"); }, throws("lacks spec.names.kind"));
}

}  // namespace
}  // namespace reckon
