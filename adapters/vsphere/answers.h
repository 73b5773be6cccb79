#pragma once

#include "adapters/answers/answerer.h"

namespace reckon::vsphere {

// For the questions of core/controllers/vsphere/vsphere.h. Destroying `answerers` logs out of every vCenter.
void add_answerers(Answerers& answerers, Loop& loop);

}  // namespace reckon::vsphere
