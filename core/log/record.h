// What the log holds. The numbers of the enumerators are part of its format: only append.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "core/log/source.h"
#include "reckon/key.h"
#include "reckon/time.h"

namespace reckon {

// Counts records from 1, without gaps.
using Seq = uint64_t;

// One controller's work on one object.
struct TaskId {
  Value controller;
  Key key;

  bool operator==(const TaskId&) const = default;
  bool operator<(const TaskId& other) const {
    return key != other.key ? key < other.key : compare(controller, other.controller) < 0;
  }
};

// A process begins: open writes become unknown, every source is listed again, every task runs. See EngineSettings.
struct Started {
  Value settings;
  bool operator==(const Started&) const = default;
};

// EngineSettings::config changed, and every task runs.
struct Configured {
  Value config;
  bool operator==(const Configured&) const = default;
};

// Sets the time of the records that follow.
struct TurnBegan {
  Time time = 0;
  bool operator==(const TurnBegan&) const = default;
};

struct LeadershipChanged {
  bool leader = false;
  bool operator==(const LeadershipChanged&) const = default;
};

// After a gap, changes may have been missed; a new list follows.
enum class SourceEvent : uint8_t { kOpened, kSynced, kGap, kFailed, kClosed };

struct SourceChanged {
  Source source;
  SourceEvent event = SourceEvent::kOpened;
  Value reason = {};
  Value message = {};
  bool operator==(const SourceChanged&) const = default;
};

// How we learned of an object: a reply is to our own write, and a read follows a conflict.
enum class Origin : uint8_t { kWatch, kList, kReply, kRead, kImport };

struct ObjectSeen {
  Key key;
  Source source;  // Absent in imports.
  Origin origin = Origin::kWatch;
  Value object;
  Value actor = {};  // From an audit log: {user, verb, userAgent, ...}.
  bool operator==(const ObjectSeen&) const = default;
};

struct ObjectGone {
  Key key;
  Source source;
  Origin origin = Origin::kWatch;
  bool deleted = true;  // False if it only left this source: deleted or relabelled, a selector cannot tell which.
  Value resource_version = {};
  Value actor = {};
  bool operator==(const ObjectGone&) const = default;
};

struct TimerFired {
  TaskId task;
  bool operator==(const TimerFired&) const = default;
};

struct Answered {
  Key question;
  Value answer;
  bool operator==(const Answered&) const = default;
};

enum class WriteResult : uint8_t {
  kStored,
  kConflict,   // The object had changed, come or gone.
  kRefused,    // For good, as far as this body goes.
  kThrottled,  // Not stored; try again later.
  kUnknown,    // A timeout, a reset or a 5xx: it may have been stored.
  kDropped,    // Never sent, as after losing the Lease, or because it is held back.
};

struct WriteFinished {
  TaskId task;
  Seq decision = 0;
  Key key;
  WriteResult result = WriteResult::kStored;
  int code = 0;
  Value message = {};
  Duration retry_after = 0;
  Value resource_version = {};  // The version that it made.
  Value memory = {};            // The object's new write memory, if that changed.

  // Another manager keeps undoing this write, so it waits for `retry_after`. `message` is that manager, if known.
  bool held_back() const { return result == WriteResult::kDropped && retry_after > 0; }
  bool operator==(const WriteFinished&) const = default;
};

// A fact for people that changes no state, such as an audit entry without a body. `note` is an object with a "type".
struct Noted {
  Key key;  // May be absent.
  Value note;
  bool operator==(const Noted&) const = default;
};

enum class Cause : uint8_t { kStart, kChange, kSource, kAnswer, kTimer, kOutcome, kSettings, kLeadership };

// The first record that made a task due, and the object or question that it was about.
struct Trigger {
  Cause cause = Cause::kStart;
  Seq seq = 0;
  Key key = {};
  bool operator==(const Trigger&) const = default;
};

// One object, list or question that a reducer read.
struct Read {
  Key key;              // A list has an empty name.
  Value selector = {};  // A string for a list, else absent.
  Value fields = {};    // Pointers. Whether the object exists always counts as read.
  bool unknown = false;
  bool handles_unknown = false;
  bool operator==(const Read&) const = default;
};

enum class Verb : uint8_t { kCreate, kPatch, kPatchStatus, kDelete, kScale, kEvict };

inline bool removes(Verb verb) { return verb == Verb::kDelete || verb == Verb::kEvict; }

// The reply is a Scale or a Status, and not the object.
inline bool answers_with_other_kind(Verb verb) { return verb == Verb::kScale || verb == Verb::kEvict; }

struct Write {
  Verb verb = Verb::kPatch;
  Key key;
  Source source;
  Value body;   // The object to create, or a merge patch less its precondition.
  Value owned;  // Pointers to the parts that the plan set.
  Value uid;
  Value resource_version;
  Value events;  // [{type, reason, message}]
  bool operator==(const Write&) const = default;
};

struct Decision {
  TaskId task;
  Trigger trigger;
  std::vector<Read> reads;
  std::vector<Write> writes;
  Time timer = 0;
  Value waits_for;
  Value error;
  Value gauges;            // For metrics. They stand until the task's next decision that is not suspended.
  bool suspended = false;  // It read something unknown.
  bool blocked = false;    // A write that was refused or held back awaits its retry.
  bool shadow = false;     // The writes are the net difference that it would make. None is sent.
  bool operator==(const Decision&) const = default;
};

using RecordBody = std::variant<Started, Configured, TurnBegan, LeadershipChanged, SourceChanged, ObjectSeen,
                                ObjectGone, TimerFired, Answered, WriteFinished, Noted, Decision>;

struct Record {
  Seq seq = 0;
  Time time = 0;  // That of its turn.
  RecordBody body;

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&body);
  }
  bool operator==(const Record&) const = default;
};

// The words that output uses.
std::string_view name_of(const RecordBody& body);
std::string_view name_of(SourceEvent event);
std::string_view name_of(Origin origin);
std::string_view name_of(WriteResult result);
std::string_view name_of(Cause cause);
std::string_view name_of(Verb verb);

}  // namespace reckon
