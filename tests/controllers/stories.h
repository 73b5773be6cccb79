// What the telemetry and release-image tests share.
#pragma once

#include <gmock/gmock.h>

#include "core/redact/redact.h"
#include "reckon/json.h"
#include "reckon/pointer.h"
#include "reckon/scenario.h"
#include "reckon/text.h"

namespace reckon {

class Story : public ::testing::Test {
 protected:
  explicit Story(const Controller& controller) : cluster({controller}) {}
  void TearDown() override { EXPECT_THAT(cluster.divergences(), ::testing::IsEmpty()); }

  // `data` is YAML, in clear.
  static Value secret(std::string_view ns, std::string_view name, std::string_view data) {
    Value object = yaml("{apiVersion: v1, kind: Secret}").with("/metadata/namespace", ns).with("/metadata/name", name);
    for (const auto& [key, value] : yaml(data).members())
      object = object.with(pointer_to("/data", key), base64_encode(value.str()));
    return object;
  }

  const Decision& last_decision() const {
    for (auto record = cluster.records().rbegin();; ++record) {
      if (const Decision* decision = record->as<Decision>()) return *decision;
    }
  }

  std::string error() const { return std::string(last_decision().error.str()); }

  // The objects, writes, questions and messages in the log.
  std::string log_text(const Redactor& redactor) const {
    std::string text;
    for (const Record& stored : cluster.records()) {
      const Record record = redactor.record(stored);
      if (const auto* seen = record.as<ObjectSeen>()) text += to_json(seen->object);
      if (const auto* given = record.as<Answered>())
        text += to_json(Value::array({given->question.name_value(), given->answer}));
      if (const auto* outcome = record.as<WriteFinished>())
        text += to_json(Value::array({outcome->message, outcome->memory}));
      if (const auto* decision = record.as<Decision>()) {
        text += to_json(Value::array({decision->error, decision->waits_for}));
        for (const Write& write : decision->writes) text += to_json(write.body);
      }
    }
    return text;
  }

  void expect_masked(const std::string& text) const {
    EXPECT_THAT(log_text(Redactor::none()), ::testing::HasSubstr(text));
    EXPECT_THAT(log_text(Redactor(cluster.state().settings())), ::testing::Not(::testing::HasSubstr(text)));
  }

  void expect_silence() {
    cluster.writes();
    EXPECT_THAT(cluster.advance(kHour).writes(), ::testing::IsEmpty());
    EXPECT_THAT(cluster.restart().settle().writes(), ::testing::IsEmpty());
  }

  Scenario cluster;
};

}  // namespace reckon
