#pragma once

#include "reckon/controller.h"

namespace reckon::release_image {

// Configures the registry that serves an OpenShift release from the control plane's own disks.
// See docs/controllers/release-image.md.
Controller controller();

}  // namespace reckon::release_image
