#pragma once

#include <vector>

#include "reckon/value.h"

namespace reckon {

// Of at least one Tally of the same work: the one that took the median time, with `rounds`, and with `costs` that are
// taken from all of them.
Value combine_rounds(std::vector<Value> rounds);

}  // namespace reckon
