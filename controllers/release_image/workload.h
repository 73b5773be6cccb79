#pragma once

#include "reckon/controller.h"

namespace reckon::release_image {

// A cluster has one InternalReleaseImage, so the objects are installed one after another and share the changes.
void play_installations(Scenario& scenario, const WorkloadOptions& options);

}  // namespace reckon::release_image
