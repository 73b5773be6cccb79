#pragma once

#include <vector>

#include "core/log/record.h"
#include "reckon/controller.h"

namespace reckon {

// The log of the controller at work on its own workload, which it must have.
std::vector<Record> workload_records(const Controller& controller, const WorkloadOptions& options);

}  // namespace reckon
