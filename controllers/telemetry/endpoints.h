#pragma once

#include "controllers/telemetry/progress.h"

namespace reckon::telemetry {

// Gives the telemetry operator's Services their Certificates and Routes, and enters the results in `spec`.
Step ensure_endpoints(Progress& progress, const Object& telemetry, Value& spec);

}  // namespace reckon::telemetry
