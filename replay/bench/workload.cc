#include "replay/bench/workload.h"

#include "reckon/scenario.h"

namespace reckon {

std::vector<Record> workload_records(const Controller& controller, const WorkloadOptions& options) {
  Scenario scenario({controller});
  controller.workload(scenario, options);
  return scenario.settle().records();
}

}  // namespace reckon
