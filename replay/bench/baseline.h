// Comparing a measurement with an earlier one.
#pragma once

#include <string>
#include <string_view>

#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

// With fewer, the noise is not known.
constexpr int kFewestRoundsToCompare = 3;

// An earlier result in JSON or YAML. It must be of this `workload`: see workload.h.
Result<Value> parse_baseline(std::string_view text, const Value& workload);

// A cost has regressed if it grew by more than `tolerance`, a fraction, and the noise of both measurements.
// Given the `first` comparison, it must have done so there too.
// Returns {regressed, judged, costs: [{name, verdict, change, allowed, countBefore, count}]}.
Value compare_with_baseline(const Value& baseline, const Value& measurement, double tolerance, const Value& first = {});

// Such as "1 gone, 2 too brief".
std::string unjudged_text(const Value& comparison);

// A comparison that judged no reducer must not pass for one that found no regression.
Result<void> check_reducers_judged(const Value& comparison);

}  // namespace reckon
