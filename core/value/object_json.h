// The API server's objects, parsed against the version before: text that has not changed is hashed and skipped.
// Deep nesting is cut, as by parse_json_cutting(). Text that is not JSON gives an absent object.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "reckon/function_ref.h"
#include "reckon/value.h"

namespace reckon {

// The namespace and name are a guess. It may return anything, or nothing: that changes only the cost.
// It must not parse.
using FindPrevious = FunctionRef<Value(std::string_view ns, std::string_view name)>;

Value parse_object(std::string_view text, FindPrevious previous);

struct WatchEvent {
  std::string type;
  Value object;
};

WatchEvent parse_watch_event(std::string_view text, FindPrevious previous);

// Gives this thread's hashes of text a key of random bytes, so that nobody can craft a change that looks like none.
constexpr size_t kTextHashKeyBytes = 192;
void key_text_hashes(std::string_view key);

}  // namespace reckon
