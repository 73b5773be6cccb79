#pragma once

#include <optional>
#include <unordered_map>

#include "core/engine/input.h"

namespace reckon {

// Makes Kubernetes Events as client-go's recorder does: a repeat raises the count of the first, and each object gets a
// burst of 25 and then one every five minutes.
class EventAggregator {
 public:
  // `event` is {type, reason, message}. Returns nothing if the object has used up its share.
  std::optional<EventRequest> record(std::string_view controller, const Value& object, const Value& event, Time now);

 private:
  std::unordered_map<Value, Value, ValueHash> sent_;        // By UID and content.
  std::unordered_map<Value, Time, ValueHash> refilled_at_;  // By UID: when its burst will be whole again.
  Time last_stamp_ = 0;
};

}  // namespace reckon
