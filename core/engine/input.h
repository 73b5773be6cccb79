// Between the engine and whatever speaks to an API server: the real client, or a test's stand-in.
#pragma once

#include <string_view>

#include "core/log/record.h"

namespace reckon {

// A write to send, once, after its decision is durable. Exactly one WriteOutcome must follow.
struct WriteRequest {
  TaskId task;
  Seq decision = 0;
  Write write;

  // What goes on the wire: the object, the merge patch with its resource version, or DeleteOptions with the UID.
  Value body() const;
};

struct WriteOutcome {
  WriteRequest request;
  WriteResult result = WriteResult::kStored;
  int code = 0;      // The HTTP status, or 0 if there was none.
  Value reply = {};  // The object or Status as it came, or a string for a plain-text or transport error.

  // After kConflict or kUnknown the client reads the object again, until that succeeds. Absent means 404.
  Value current = {};
  Duration retry_after = 0;
};

// An Event to send and forget: POST `object`; or, if there is a `patch`, send that, and POST only after a 404.
struct EventRequest {
  Value object;
  Value patch;
};

// What a client reports. Objects may lack apiVersion and kind, as list items do. It may repeat itself and be stale:
// the engine keeps only what is new. Reports about a source that is not open are ignored.
class ClusterInputs {
 public:
  virtual ~ClusterInputs() = default;

  // Call list_began before the first page is requested, and again when starting over. Only list_ended infers deletions.
  virtual void list_began(const Source& source) = 0;
  virtual void listed(const Source& source, const Value& object) = 0;
  virtual void list_ended(const Source& source) = 0;

  virtual void changed(const Source& source, const Value& object) = 0;  // ADDED or MODIFIED
  virtual void deleted(const Source& source, const Value& object) = 0;

  // Events may have been missed. A list must follow.
  virtual void gap(const Source& source, std::string_view reason) = 0;

  // `reason` is one of view.h's. Keep `message` the same between attempts. A list must follow before any event.
  virtual void failed(const Source& source, std::string_view reason, std::string_view message) = 0;

  virtual void write_finished(const WriteOutcome& outcome) = 0;

  // The version that is already known, if any, to parse the next one against. It changes no result.
  virtual Value known(const Key& /*key*/) const { return {}; }
};

}  // namespace reckon
