#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reckon/time.h"
#include "reckon/value.h"

namespace reckon {

// Empty fields are left out.
struct Condition {
  std::string type;
  std::string status;
  std::string reason = {};
  std::string severity = {};
  std::string message = {};
};

enum class ConditionStyle : uint8_t {
  kKubernetes,  // The time moves with the status alone, and a new condition goes last.
  kClusterApi,  // The time moves with any field; `Ready` comes first and the rest are sorted by type.
};

// The list with this condition set. It is unchanged if the condition already says the same.
Value with_condition(const Value& conditions, const Condition& condition, ConditionStyle style, Time now);

// Cluster API's `Ready`: a copy of the worst other condition. Its type is empty if there is no other.
Condition summarize_conditions(const Value& conditions);

}  // namespace reckon
