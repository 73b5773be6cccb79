// Made-up audit entries, all about one name.
#pragma once

#include <fmt/core.h>

#include "reckon/patch.h"
#include "reckon/yaml.h"
#include "tests/replay/import/imported.h"

namespace reckon {

inline std::string widget(int version, std::string_view more_metadata = "",
                          std::string_view api_version = "example.com/v1") {
  return fmt::format(
      R"({{"apiVersion":"{}","kind":"Widget","metadata":{{"name":"w","namespace":"n","uid":"u","resourceVersion":"{}"{}}}}})",
      api_version, version, more_metadata);
}

// A request about that widget. `changes` is a merge patch in YAML.
inline std::string audit(int second, std::string_view user, std::string_view verb, const std::string& reply,
                         std::string_view changes = "{}") {
  const std::string time = format_time(1'700'000'000 * kSecond + second * kSecond);
  const Value event = Value::object(
      {{"auditID", time},
       {"stage", "ResponseComplete"},
       {"verb", verb},
       {"stageTimestamp", time},
       {"requestReceivedTimestamp", time},
       {"user", Value::object({{"username", user}})},
       {"objectRef",
        *parse_yaml("{resource: widgets, apiGroup: example.com, apiVersion: v1, namespace: 'n', name: w}")},
       {"responseStatus", Value::object({{"code", 200}})},
       {"responseObject", parse_json(reply).value_or(Value())}});
  return to_json(apply_merge_patch(event, *parse_yaml(changes))) + "\n";
}

}  // namespace reckon
