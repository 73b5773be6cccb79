// The API server's objects, parsed against the version before: most of an update is then compared and not looked up.
// Deep nesting is cut, as by parse_json_cutting(). Text that is not JSON gives an absent object.
#pragma once

#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/value/value.h"

namespace reckon {

// It may return anything, or nothing: that changes only the cost. It must not parse.
using FindPrevious = FunctionRef<Value(std::string_view ns, std::string_view name)>;

Value parse_object(std::string_view text, FindPrevious previous);

struct WatchEvent {
  std::string type;
  Value object;
};

WatchEvent parse_watch_event(std::string_view text, FindPrevious previous);

}  // namespace reckon
