#include "reckon/conditions.h"

#include <algorithm>
#include <vector>

namespace reckon {
namespace {

constexpr std::string_view kReady = "Ready";
constexpr std::string_view kTransitionTime = "lastTransitionTime";
constexpr int kUnranked = 5;

Value optional_text(const std::string& text) { return text.empty() ? Value() : Value(text); }

// Lower is worse.
int rank(const Value& condition) {
  const std::string_view status = condition["status"].str();
  if (status == "True") return 3;
  if (status == "Unknown") return 4;
  constexpr std::string_view kSeverities[] = {"Error", "Warning", "Info"};
  const auto* severity = std::ranges::find(kSeverities, condition["severity"].str());
  return status == "False" && severity != std::end(kSeverities) ? static_cast<int>(severity - kSeverities) : kUnranked;
}

Value ready_first(const Value& conditions) {
  const auto order = [](const Value& condition) {
    const std::string_view type = condition.member("type").str();
    return std::pair(type != kReady, type);
  };
  if (std::ranges::is_sorted(conditions.children(), {}, order)) return conditions;
  std::vector<Value> items(conditions.children().begin(), conditions.children().end());
  std::ranges::stable_sort(items, {}, order);
  return Value::array(items);
}

}  // namespace

Value with_condition(const Value& conditions, const Condition& condition, ConditionStyle style, Time now) {
  const std::span<const Value> items = conditions.children();
  const size_t index =
      std::ranges::find(items, condition.type, [](const Value& item) { return item.member("type").str(); }) -
      items.begin();
  const Value before = conditions.item(index);
  const auto says = [&](std::string_view field, std::string_view text) { return before[field].str() == text; };
  const bool same_status = says("status", condition.status) && before[kTransitionTime];
  if (same_status && says("reason", condition.reason) && says("severity", condition.severity) &&
      says("message", condition.message)) {
    return conditions;
  }
  const bool kubernetes = style == ConditionStyle::kKubernetes;
  const Value changed = conditions.with_item(
      index,
      Value::object({{"type", condition.type},
                     {"status", condition.status},
                     {"reason", optional_text(condition.reason)},
                     {"severity", optional_text(condition.severity)},
                     {"message", kubernetes ? condition.message : optional_text(condition.message)},
                     {kTransitionTime, kubernetes && same_status ? before[kTransitionTime] : format_time(now)}}));
  return kubernetes ? changed : ready_first(changed);
}

Condition summarize_conditions(const Value& conditions) {
  const auto order = [](const Value& condition) { return std::pair(rank(condition), condition["type"].str()); };
  Value worst;
  for (const Value& condition : conditions.items()) {
    if (condition["type"].str() == kReady || rank(condition) == kUnranked) continue;
    if (!worst || order(condition) < order(worst)) worst = condition;
  }
  if (!worst) return {};
  const auto field = [&](std::string_view name) { return std::string(worst[name].str()); };
  if (field("status") == "True") return {std::string(kReady), "True"};
  return {std::string(kReady), field("status"), field("reason"), field("severity"), field("message")};
}

}  // namespace reckon
