#pragma once

#include <string>

#include "reckon/value.h"

namespace reckon {

// Of what measure_engine() returns, and of its member `comparison` if it has one.
std::string measurement_text(const Value& measurement);

}  // namespace reckon
