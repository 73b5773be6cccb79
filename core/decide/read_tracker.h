#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/state/state.h"
#include "reckon/plan.h"
#include "reckon/view.h"

namespace reckon {

// One run of a reducer: serves its reads from the state and notes them. It stands behind View, Object and Change.
class ReadTracker {
 public:
  enum class IfUnknown : uint8_t { kSuspend, kGoOn };

  // Objects as imagined writes left them. An absent value is a deleted object.
  using Overlay = std::map<Key, Value>;

  ReadTracker(const State& state, const TaskState& task, bool self_has_status)
      : state_(state),
        task_(task),
        controller_(state.settings().find_controller(task.id.controller)),
        self_has_status_(self_has_status) {}

  const State& state() const { return state_; }
  Overlay& overlay() { return overlay_; }

  Object self() { return get(task_.id.key, self_has_status_, IfUnknown::kSuspend).value; }
  Key key_for(const Kind& kind, std::string_view ns, std::string_view name) const;  // In the version in use.
  Value types_of(const Kind& kind) const;
  bool is_missing(const Kind& kind, std::string_view ns, std::string_view name);
  Attempt<Object> get(const Key& key, bool has_status, IfUnknown if_unknown);
  Attempt<std::vector<Object>> list(const Key& scope, std::string_view selector, bool has_status, IfUnknown if_unknown);
  void note_field(uint32_t read, const Value& pointer);
  const Source& source_of(uint32_t read) const { return reads_[read].source; }

  // The next request that the change needs.
  static std::optional<Write> next_write(const Change& change);

  bool has_refusals() const { return !task_.refusals.empty(); }
  const Refusal* refusal_of(const Write& write) const;

  // Empty unless a read was unknown and the reducer does not handle that.
  const std::string& suspended_on() const { return suspended_on_; }
  std::vector<Read> reads() const;

  // Whether something that was read has neither arrived nor failed. Actions do not count.
  bool awaits_a_read() const;

 private:
  struct Noted {
    Read read;
    Source source;
    std::vector<Value> fields;
    bool needed = false;  // See View::missing.
  };

  const VersionTable* table_of(const Kind& kind) const;

  // Notes the read and fills in how far its source has got. Returns its index, if the source is synced.
  template <typename T>
  std::optional<uint32_t> begin_read(const Key& key, const Value& selector, IfUnknown if_unknown, Attempt<T>& attempt);
  Object make_object(const Key& key, const Value& body, uint32_t read, bool has_status);

  const State& state_;
  const TaskState& task_;
  const EngineSettings::ControllerInfo* controller_;
  bool self_has_status_;
  Overlay overlay_;
  std::vector<Noted> reads_;
  std::string suspended_on_;
};

}  // namespace reckon
