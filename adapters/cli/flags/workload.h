// What `bench` measures: a recording, sample manifests, or the controllers' own workloads.
#pragma once

#include <vector>

#include "adapters/cli/command.h"
#include "store/log_reader.h"

namespace reckon {

struct ChosenWorkload {
  std::vector<Controller> controllers;
  Value description;  // See describe_workload().
  WorkloadOptions options = {};
  std::vector<LogReader> recording = {};  // One, or none for a generated workload.
};

// It is quick for a generated workload, so that a mistake is told before the work begins.
Result<ChosenWorkload> choose_workload(const Arguments& arguments);

// The recording, or a log for each controller.
Result<std::vector<LogReader>> workload_logs(const Arguments& arguments, const ChosenWorkload& workload);

}  // namespace reckon
