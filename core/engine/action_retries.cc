#include "core/engine/action_retries.h"

#include <algorithm>

namespace reckon {
namespace {

constexpr Duration kFirstDelay = kSecond;
constexpr Duration kLongestDelay = kMinute;

}  // namespace

Duration next_call_delay(Duration last) { return std::clamp(2 * last, kFirstDelay, kLongestDelay); }

void ActionRetries::failed(const Source& action, Time now) {
  started(action);
  Retry& retry = retries_[action];
  retry.delay = next_call_delay(retry.delay);
  retry.at = now + retry.delay;
  order_.emplace(retry.at, action);
}

void ActionRetries::started(const Source& action) {
  if (const auto found = retries_.find(action); found != retries_.end()) order_.erase({found->second.at, action});
}

void ActionRetries::forget(const Source& action) {
  started(action);
  retries_.erase(action);
}

std::vector<Source> ActionRetries::due(Time now) const {
  std::vector<Source> actions;
  for (auto at = order_.begin(); at != order_.end() && at->first <= now; ++at) actions.push_back(at->second);
  // These were set before the clock was set back.
  for (auto at = order_.rbegin(); at != order_.rend() && at->first > now + kLongestDelay; ++at)
    actions.push_back(at->second);
  return actions;
}

Time ActionRetries::next_after(Time now) const {
  const auto next = std::ranges::find_if(order_, [&](const auto& retry) { return retry.first > now; });
  return next == order_.end() ? 0 : next->first;
}

}  // namespace reckon
