// Label selectors in the API server's text form: `a=b,c!=d,e in (f,g),h,!i`.
#pragma once

#include <string>
#include <string_view>

#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

// With --watch-filter, only objects that have this label are reconciled. Pass it on to children that need the same.
constexpr std::string_view kWatchFilterLabel = "cluster.x-k8s.io/watch-filter";

// An empty selector matches everything, and a malformed one nothing.
bool selector_matches(std::string_view selector, const Value& labels);

Result<void> check_selector(std::string_view selector);

// From a LabelSelector object, with `matchLabels` and `matchExpressions`.
Result<std::string> selector_from(const Value& label_selector);

bool is_label_value(std::string_view text);

}  // namespace reckon
