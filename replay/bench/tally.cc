#include "replay/bench/tally.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "replay/output/record_json.h"

namespace reckon {
namespace {

constexpr size_t kObjectsNamed = 10;

}  // namespace

void Tally::add_reconcile(const std::string& reconciler, const Decision& decision, Timing reducing, Timing diffing) {
  const Timing whole{reducing.nanoseconds + diffing.nanoseconds, reducing.yardstick};
  reduce_.add(reducing);
  diff_.add(diffing);
  controllers_[std::string(decision.task.controller.str())].add(whole);
  OfReconciler& its = reconcilers_[reconciler];
  its.whole.add(whole);
  its.reduce.add(reducing);
  its.diff.add(diffing);
  its.writes += decision.writes.size();
  OfObject& object = objects_[decision.task];
  ++object.count;
  object.nanoseconds += whole.nanoseconds;
}

Value Tally::costliest_objects(double all_seconds) const {
  std::vector<std::pair<TaskId, OfObject>> ranked(objects_.begin(), objects_.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second.nanoseconds; });
  ranked.resize(std::min(ranked.size(), kObjectsNamed));
  Value rows = Value::array();
  for (const auto& [task, cost] : ranked) {
    const double seconds = static_cast<double>(cost.nanoseconds) / 1e9;
    rows = rows.appended(Value::object({{"controller", task.controller},
                                        {"object", key_value(task.key)},
                                        {"count", cost.count},
                                        {"seconds", rounded(seconds, 1e6)},
                                        {"share", rounded(seconds / all_seconds, 1e3)}}));
  }
  return rows;
}

Value Tally::to_value() const {
  const double seconds =
      std::max(parse.seconds() + fold.seconds() + reduce_.seconds() + diff_.seconds() + log.seconds(), 1e-9);
  std::vector<Value> controllers;
  controllers.reserve(controllers_.size());
  for (const auto& [name, timings] : controllers_) controllers.push_back(timings.to_value(name, seconds));
  std::vector<Value> reconcilers;
  std::vector<Value> costs = {parse.to_cost("parse"), fold.to_cost("fold"), log.to_cost("log")};
  for (const auto& [name, its] : reconcilers_) {
    reconcilers.push_back(its.whole.to_value(name, seconds)
                              .with_member("writes", its.writes)
                              .with_member("reduceSeconds", rounded(its.reduce.seconds(), 1e6))
                              .with_member("diffSeconds", rounded(its.diff.seconds(), 1e6)));
    costs.push_back(its.reduce.to_cost("reduce " + name));
    costs.push_back(its.diff.to_cost("diff " + name));
  }
  return Value::object({{"scope", "engine only: no network, no disk"},
                        {"events", events},
                        {"reconciles", reduce_.count()},
                        {"seconds", rounded(seconds, 1e6)},
                        {"eventsPerSecond", std::round(static_cast<double>(events) / seconds)},
                        {"reconcilesPerSecond", std::round(static_cast<double>(reduce_.count()) / seconds)},
                        {"logBytes", log_bytes},
                        {"stages", Value::array({parse.to_value("parse", seconds), fold.to_value("fold", seconds),
                                                 reduce_.to_value("reduce", seconds), diff_.to_value("diff", seconds),
                                                 log.to_value("log", seconds)})},
                        {"controllers", Value::array(controllers)},
                        {"reconcilers", Value::array(reconcilers)},
                        {"costliestObjects", costliest_objects(seconds)},
                        {"costs", Value::array(costs)}});
}

}  // namespace reckon
