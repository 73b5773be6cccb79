#include "core/engine/events.h"

#include <fmt/core.h>

#include <algorithm>

#include "reckon/text.h"

namespace reckon {
namespace {

constexpr size_t kMostRemembered = 4096;
constexpr int kBurst = 25;
constexpr Duration kRefill = 5 * kMinute;
constexpr size_t kLongestNamePrefix = 230;
constexpr size_t kLongestMessage = 1024;

}  // namespace

std::optional<EventRequest> EventAggregator::record(std::string_view controller, const Value& object,
                                                    const Value& event, Time now) {
  if (sent_.size() > kMostRemembered) *this = {};
  const Value metadata = object["metadata"];
  Time& refilled_at = refilled_at_[metadata["uid"]];
  if (refilled_at - now > (kBurst - 1) * kRefill) return std::nullopt;
  refilled_at = std::max(refilled_at, now) + kRefill;

  const Value time = format_time(now);
  Value& sent = sent_[Value::array({metadata["uid"], event})];
  if (sent) {
    const Value count = sent["count"].integer() + 1;
    sent = sent.with_member("count", count).with_member("lastTimestamp", time);
    return EventRequest{sent, Value::object({{"count", count}, {"lastTimestamp", time}})};
  }
  last_stamp_ = std::max(last_stamp_ + 1, now);  // Names must differ within one turn.
  const std::string name = fmt::format("{}.{:x}", clip(metadata["name"].str(), kLongestNamePrefix), last_stamp_ * 1000);
  const std::string component = fmt::format("reckon-{}", controller);
  sent = Value::object(
      {{"apiVersion", "v1"},
       {"kind", "Event"},
       {"metadata", Value::object({{"name", name}, {"namespace", metadata["namespace"].or_else("default")}})},
       {"involvedObject", Value::object({{"apiVersion", object["apiVersion"]},
                                         {"kind", object["kind"]},
                                         {"name", metadata["name"]},
                                         {"namespace", metadata["namespace"]},
                                         {"uid", metadata["uid"]}})},
       {"type", event["type"]},
       {"reason", event["reason"]},
       {"message", clip(event["message"].str(), kLongestMessage)},
       {"source", Value::object({{"component", component}})},
       {"reportingComponent", component},
       {"count", 1},
       {"firstTimestamp", time},
       {"lastTimestamp", time}});
  return EventRequest{sent, {}};
}

}  // namespace reckon
