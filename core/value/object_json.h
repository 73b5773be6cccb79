// The API server's objects, parsed against the version before: text that has not changed is hashed and skipped.
// Deep nesting is cut, as by parse_json_cutting(). Text that is not JSON gives an absent object.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "reckon/function_ref.h"
#include "reckon/value.h"

namespace reckon {

// The namespace and name are a guess. It may return anything, or nothing: that changes only the cost.
// It must not parse.
using FindPrevious = FunctionRef<Value(std::string_view ns, std::string_view name)>;

// `similar`, such as the item before in a list, stands in if there is no previous version.
Value parse_object(std::string_view text, FindPrevious previous, const Value& similar = {});

struct WatchEvent {
  std::string type;
  Value object;
};

WatchEvent parse_watch_event(std::string_view text, FindPrevious previous);

// For readers of a text that holds such objects. Each removes from `text` the value that it starts with.
// The first gives up, with an absent value, at white space, great depth or an error; `like` and `recent` change only
// its cost. In `recent`, which may be empty, it keeps small parts to find again in any place.
// The second takes only a string that stands for exactly its bytes, and otherwise leaves the text alone.
Value take_compact_json(std::string_view& text, const Value& like, std::span<Value> recent);
bool take_plain_string(std::string_view& text, std::string_view& content);

// Gives this thread's hashes of text a key of random bytes, so that nobody can craft a change that looks like none.
constexpr size_t kTextHashKeyBytes = 192;
void key_text_hashes(std::string_view key);

}  // namespace reckon
