// Selectors in the API server's text form. For labels: `a=b,c!=d,e in (f,g),h,!i`. For fields: `spec.nodeName=a,b!=c`.
#pragma once

#include <string>
#include <string_view>

#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

// An empty selector matches everything, and a malformed one nothing.
bool selector_matches(std::string_view selector, const Value& labels);
bool field_selector_matches(std::string_view selector, const Value& object);

Result<void> check_selector(std::string_view selector);

// From a LabelSelector object, with `matchLabels` and `matchExpressions`.
Result<std::string> selector_from(const Value& label_selector);

bool is_label_value(std::string_view text);

}  // namespace reckon
