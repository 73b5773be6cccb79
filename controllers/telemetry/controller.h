#pragma once

#include "reckon/controller.h"

namespace reckon::telemetry {

// Keeps an OpenStackControlPlane's Telemetry, Routes and Certificates. See docs/controllers/telemetry.md.
Controller controller();

}  // namespace reckon::telemetry
