#pragma once

#include "reckon/controller.h"

namespace reckon::telemetry {

// Control planes with TLS come up. Then images and specs change, children drift, and other services report.
void play_control_planes(Scenario& scenario, const WorkloadOptions& options);

}  // namespace reckon::telemetry
