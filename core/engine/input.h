// All that reaches the engine, and the requests that it hands to whatever speaks to an API server.
#pragma once

#include <string_view>
#include <variant>

#include "core/log/record.h"
#include "reckon/event.h"

namespace reckon {

// A write to send, once, after its decision is durable. Exactly one WriteOutcome must follow.
struct WriteRequest {
  TaskId task;
  Seq decision = 0;
  Write write;

  // What goes on the wire: the object, a merge patch with its resource version, or options with the UID.
  Value body() const;
};

struct WriteOutcome {
  WriteRequest request;
  WriteResult result = WriteResult::kStored;
  int code = 0;      // The HTTP status, or 0 if there was none.
  Value reply = {};  // The object or Status as it came, or a string for a plain-text or transport error.

  // After kConflict or kUnknown, and after a scaling or an eviction,
  // the client reads the object again, until that succeeds. Absent means 404.
  Value current = {};
  Duration retry_after = 0;

  bool needs_read() const {
    return result == WriteResult::kConflict || result == WriteResult::kUnknown ||
           (result == WriteResult::kStored && answers_with_other_kind(request.write.verb));
  }
};

// What a client reports of a source. Objects may lack apiVersion and kind, as list items do. It may repeat itself and
// be stale: the engine keeps only what is new. Reports about a source that is not open are ignored.
namespace input {

// Before the first page is requested, and again when starting over.
struct ListBegan {
  Source source;
  bool cached = false;  // Then it may be older than anything that is known.
};

struct Listed {
  Source source;
  Value object;
};

// Only this infers deletions.
struct ListEnded {
  Source source;
};

// ADDED or MODIFIED.
struct Changed {
  Source source;
  Value object;
};

struct Deleted {
  Source source;
  Value object;
};

// Events may have been missed. A list must follow.
struct Gap {
  Source source;
  std::string_view reason;
};

// `reason` is one of view.h's. Keep `message` the same between attempts. A list must follow before any event.
struct Failed {
  Source source;
  std::string_view reason;
  std::string_view message;
};

}  // namespace input

// A process gives Started first, and is a standby until a LeadershipChanged says otherwise.
using Input = std::variant<Started, Configured, LeadershipChanged, input::ListBegan, input::Listed, input::ListEnded,
                           input::Changed, input::Deleted, input::Gap, input::Failed, WriteOutcome, Answered, Noted>;

// The engine, or something in front of it.
class InputSink {
 public:
  virtual ~InputSink() = default;
  virtual void step(const Input& input) = 0;

  // The version that is already known, if any, to parse the next one against. It changes no result.
  virtual Value known(const Key& /*key*/) const { return {}; }
};

}  // namespace reckon
