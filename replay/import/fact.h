#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reckon/time.h"
#include "reckon/value.h"

namespace reckon {

// One thing that a file says, in a form that can wait on disk.
struct Fact {
  // Facts about one version are merged in this order.
  enum class What : uint8_t {
    kSeen,     // The object had this body.
    kEnded,    // A watch saw it go, with this body.
    kWritten,  // A request made this version; the body may be missing.
    kRemoved,  // A request removed the object with this UID.
    kRequest,  // A request that tells nothing about any body.
    kGap,
    kRespelled,  // The object goes on under another API version.
    kImplied,    // A request wrote, and its reply has no resource version. Without a name it is about a collection.
  };

  What what = What::kSeen;
  Time time = 0;          // Exact for requests; otherwise the earliest that it can have been.
  Time witnessed = 0;     // When a write began, or by when a read had seen the version.
  uint64_t revision = 0;  // The resource version as a number, or 0.
  uint64_t ordinal = 0;   // Its place in its file.
  uint64_t generation = 0;
  uint64_t based_on = 0;  // The resource version that an update was made from.
  bool terminating = false;
  bool hides_change = false;  // For the summary: a write succeeded, and its entry lacks the stored object.
  std::string api_version = {};
  std::string kind = {};  // If only the resource is known, it is looked up once all files have been read.
  std::string resource = {};
  std::string ns = {};
  std::string name = {};
  std::string uid = {};
  std::string resource_version = {};
  std::string request_id = {};
  std::string request = {};  // JSON: who asked for what.
  std::string body = {};     // JSON.
  std::string patch = {};    // JSON: what a patch request sent.
  std::string effect = {};   // JSON: what a write without a body did, if that is known. See effects.h.

  // With the object's names, its body, and the latest time that it mentions as past.
  static Fact about(What what, const Value& object);

  // Data directories keep encoded facts, so raise this whenever the encoding or the meaning of a field changes.
  static constexpr int kEncoding = 1;
  std::string encode() const;
  static Fact decode(std::string_view bytes);
};

// The parsed text of a fact's field, or absent.
Value value_of(const std::string& json);

// 0 unless it is a time after 1970.
Time time_in(const Value& text);

// An absent or malformed one is 0.
uint64_t revision_of(const Value& object);

// Lists leave these out of their items.
Value with_type_of_list(const Value& item, const Value& list);

}  // namespace reckon
