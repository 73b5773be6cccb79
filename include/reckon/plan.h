#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/conditions.h"
#include "reckon/view.h"

namespace reckon {

enum class Ownership : uint8_t { kController, kPlain };

// How one object should be. It owns the parts that it sets, each whole; all else survives.
// It costs a request only if one of those parts differs, and the API server has not already declined to store it.
class Change {
 public:
  static Change edit(const Object& object) { return {object, Intent::kEdit}; }      // Nothing if it is absent.
  static Change ensure(const Object& object) { return {object, Intent::kEnsure}; }  // Created if it is absent.
  static Change remove(const Object& object) { return {object, Intent::kRemove}; }

  // Through the eviction subresource, so a PodDisruptionBudget may refuse it: see refusal().
  static Change evict(const Object& pod) { return {pod, Intent::kEvict}; }

  // Through the scale subresource. `pointer` is where the kind keeps its replicas. Set nothing else on this change.
  static Change scale(const Object& object, int64_t replicas, std::string_view pointer = "/spec/replicas");

  // An absent value removes the part. Parts under /status go to that subresource, after the others.
  Change& set(std::string_view pointer, const Value& value);
  Change& label(std::string_view key, const Value& value);
  Change& annotate(std::string_view key, const Value& value);
  Change& add_finalizer(std::string_view name);
  Change& remove_finalizer(std::string_view name);

  // Adds or renews the reference. Check first that the object has no other controller.
  Change& owned_by(const Object& owner, Ownership ownership = Ownership::kController);

  Change& set_condition(const Condition& condition, ConditionStyle style);
  Change& remove_condition(std::string_view type);

  // Sent about this object once a write of this change has been stored. `type` is "Normal" or "Warning".
  Change& event(std::string_view type, std::string_view reason, std::string_view message);

  const Key& key() const { return object_.key(); }

  // The part as it would be after this change.
  Value at(std::string_view pointer) const;

  // Whether it needs no request.
  bool settled() const;

  // Why the API server refused exactly this change, free of secrets. The engine retries it with back-off.
  std::optional<std::string> refusal() const;

 private:
  friend class ReadTracker;

  enum class Intent : uint8_t { kEdit, kEnsure, kRemove, kEvict, kScale };

  Change(Object object, Intent intent);

  Object object_;
  Intent intent_;
  Value wanted_;
  std::vector<Value> owned_;
  Value events_;
};

// What a reducer wants: changes in ordered stages. The engine sends the first stage that differs from the cluster,
// and calls the reducer again on the replies. A refused write holds back the later stages, but not the report.
struct Plan {
  std::vector<std::vector<Change>> stages;
  std::vector<Change> reports;
  Time timer = 0;
  std::string waits_for;
  std::string error;
  Value gauges;  // [{name, value, labels}]
  bool is_urgent = false;

  // Starts a new stage; adds to the newest one.
  Plan& then(Change change);
  Plan& also(Change change);

  // Sent when every stage is settled or one is refused: the place for status.
  Plan& report(Change change);

  // Runs the reducer again at the earliest such time, at the latest.
  Plan& wake_at(Time time);

  // Tells people what the object is waiting for. No timer is needed: the arrival is a trigger.
  Plan& waiting(std::string what);

  // Logs an error and runs the reducer again with back-off. The changes are still made.
  Plan& failed(std::string why);

  // No write of this plan is held back because another manager keeps undoing it. For a failover.
  Plan& urgent();

  // A measurement of this object, which stands until the next plan. Its metric is reckon_NAME, and carries the
  // object's namespace and name beside `labels`, an object of strings.
  Plan& gauge(std::string_view name, double value, const Value& labels = {});
};

}  // namespace reckon
