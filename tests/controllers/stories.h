// What the telemetry and release-image tests share.
#pragma once

#include <gmock/gmock.h>

#include "reckon/json.h"
#include "reckon/pointer.h"
#include "reckon/scenario.h"
#include "reckon/text.h"
#include "tests/controllers/crds.h"

namespace reckon {

class ControllerStory : public ::testing::Test {
 protected:
  explicit ControllerStory(const Controller& controller) : cluster({controller}) {
    check_paths(cluster, controller.name);
  }
  void TearDown() override { EXPECT_THAT(cluster.divergences(), ::testing::IsEmpty()); }

  // `data` is YAML, in clear.
  static Value secret(std::string_view ns, std::string_view name, std::string_view data) {
    Value object = yaml("{apiVersion: v1, kind: Secret}").with("/metadata/namespace", ns).with("/metadata/name", name);
    for (const auto& [key, value] : yaml(data).members())
      object = object.with(pointer_to("/data", key), base64_encode(value.str()));
    return object;
  }

  void expect_masked(const std::string& text) const {
    EXPECT_THAT(cluster.log_text(Scenario::Secrets::kShown), ::testing::HasSubstr(text));
    EXPECT_THAT(cluster.log_text(), ::testing::Not(::testing::HasSubstr(text)));
  }

  void expect_silence() {
    cluster.writes();
    EXPECT_THAT(cluster.advance(kHour).writes(), ::testing::IsEmpty());
    EXPECT_THAT(cluster.restart().settle().writes(), ::testing::IsEmpty());
  }

  Scenario cluster;
};

}  // namespace reckon
