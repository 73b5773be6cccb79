// Comparing a measurement with an earlier one.
#pragma once

#include <string_view>

#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

// With fewer, the noise is not known.
constexpr int kFewestRoundsToCompare = 3;

// An earlier result in JSON or YAML. It must be of this `workload`: see workload.h.
Result<Value> parse_baseline(std::string_view text, const Value& workload);

// A cost has regressed if it grew by more than `tolerance`, a fraction, and the noise of both measurements.
// Returns {regressed, costs: [{name, verdict, change, allowed, countBefore, count}]}.
Value compare_with_baseline(const Value& baseline, const Value& measurement, double tolerance);

}  // namespace reckon
