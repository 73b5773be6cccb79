#pragma once

#include "adapters/answers/answerer.h"
#include "core/base/result.h"

namespace reckon::vsphere {

// For the questions of core/controllers/vsphere/vsphere.h. Destroying `answerers` logs out of every vCenter.
Result<void> add_answerers(Answerers& answerers, Loop& loop, const Value& config);

}  // namespace reckon::vsphere
