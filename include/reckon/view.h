#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/key.h"
#include "reckon/time.h"

namespace reckon {

class ReadTracker;

// An object as a reducer sees it, present or absent. Reading is subscribing: the reducer runs again when a field that
// it read here changes, or when the object comes or goes, and at no other time. Valid during one call of the reducer.
class Object {
 public:
  Object() = default;

  explicit operator bool() const { return static_cast<bool>(body_); }
  const Key& key() const { return key_; }
  std::string_view name() const { return key_.name(); }
  std::string_view ns() const { return key_.ns(); }

  // The whole subtree counts as read, so ask for the narrowest pointer that does the job.
  Value at(std::string_view pointer) const;
  std::string_view str(std::string_view pointer) const { return at(pointer).str(); }

  Value uid() const { return at("/metadata/uid"); }
  bool deleting() const { return !at("/metadata/deletionTimestamp").empty(); }
  bool has_finalizer(std::string_view name) const { return at("/metadata/finalizers").contains(name); }
  Value label(std::string_view key) const;
  Value annotation(std::string_view key) const;

  // One field of the condition of this type, or all of it.
  Value condition(std::string_view type, std::string_view field = {}) const;
  bool condition_is_true(std::string_view type) const { return condition(type, "status").str() == "True"; }

  // Owner references: the first to a kind, in any version; the one that is marked as the controller.
  Value owner(const Kind& kind) const;
  Value controller() const;

  // By group, kind and name. To tell an owner from an earlier namesake, also compare controller()["uid"].
  bool controlled_by(const Object& owner) const;

  // A sentence that names this object's controller if that is not `owner`, else "".
  std::string rival_of(const Object& owner) const;

  // The decoded value of one key of a Secret, or absent. The view lasts as long as the returned value.
  Value secret_data(std::string_view key) const;

 private:
  friend class Change;
  friend class ReadTracker;

  ReadTracker* tracker_ = nullptr;
  uint32_t read_ = 0;
  bool has_status_ = false;
  Key key_;
  Value body_;
};

// The result of a read whose source may not be there yet.
template <typename T>
struct Attempt {
  enum class State : uint8_t { kKnown, kPending, kFailed };

  State state = State::kPending;
  T value;
  Value reason;  // If it failed: one of the constants below.
  Value message;

  bool known() const { return state == State::kKnown; }
  bool failed() const { return state == State::kFailed; }
};

// Why a source fails.
constexpr std::string_view kNotServed = "NotServed";  // The cluster has no such kind.
constexpr std::string_view kForbidden = "Forbidden";
constexpr std::string_view kUnreachable = "Unreachable";
constexpr std::string_view kKubeconfigInvalid = "KubeconfigInvalid";
constexpr std::string_view kCallFailed = "CallFailed";          // Of an observation or an action.
constexpr std::string_view kOutcomeUnknown = "OutcomeUnknown";  // Of an action that a restart interrupted.

// All that a reducer may know.
//
// A read is present, absent or unknown, as when its source is still being listed. After an unknown read, get, list and
// ask return nothing, the plan is thrown away, and the reducer runs again once the answer is in. So a reducer needs no
// code for that case, unless it wants to report it: then it uses the try_ forms.
class View {
 public:
  explicit View(ReadTracker& tracker) : tracker_(&tracker) {}

  // The object that the reducer was called for. It is present, unless it is one of a Reconciler's fixed keys.
  Object self() const;

  // An empty name is absent, and opens no source.
  Object get(const Kind& kind, std::string_view ns, std::string_view name) const;
  Attempt<Object> try_get(const Kind& kind, std::string_view ns, std::string_view name) const;

  // Sorted by namespace and name. An empty `ns` means all. For `cluster` see cluster_behind(); read that Secret too.
  // `selector` is for labels and `fields` for fields: see selector.h. Any field will do for a kind that is watched
  // whole. For one that is watched as read, the API server selects, and so must support the field.
  std::vector<Object> list(const Kind& kind, std::string_view ns, std::string_view selector = {},
                           std::string_view fields = {}) const;
  Attempt<std::vector<Object>> try_list(const Kind& kind, std::string_view ns, std::string_view selector,
                                        std::string_view cluster = {}, std::string_view fields = {}) const;

  // As get and list, but a kind that the cluster does not serve has no objects.
  Object get_if_served(const Kind& kind, std::string_view ns, std::string_view name) const;
  std::vector<Object> list_if_served(const Kind& kind, std::string_view ns, std::string_view selector = {},
                                     std::string_view fields = {}) const;

  // If the cluster serves no version of a kind that the reducer cannot do without: a sentence that says so, for a
  // condition. /readyz then fails too. Ask before reading the kind; for one that is watched as read, name the object.
  std::optional<std::string> missing(const Kind& kind, std::string_view ns = {}, std::string_view name = {}) const;

  // See question().
  Value ask(const Key& question) const;
  Attempt<Value> try_ask(const Key& question) const;

  // The time of this turn. Its passing wakes nobody: see Plan::wake_at.
  Time now() const;

  // A configuration value, or absent.
  Value setting(std::string_view name) const;

 private:
  ReadTracker* tracker_;
};

}  // namespace reckon
