#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/log/record.h"
#include "reckon/controller.h"
#include "store/log_reader.h"

namespace reckon {

// The log of the controller at work on its own workload, which it must have. That may replace the answerer.
std::vector<Record> workload_records(const Controller& controller, const WorkloadOptions& options,
                                     const std::function<Value(const Key& question)>& answerer = {});

// What was measured, so that a baseline of something else can be refused: {controllers, objects, changes, seed} and
// the digest of any `samples`, or {controllers} and the digest of the `recording`.
Value describe_workload(std::span<const Controller> controllers, const WorkloadOptions& options,
                        std::span<const Value> samples);
Result<Value> describe_recording(std::span<const Controller> controllers, const LogReader& log);

}  // namespace reckon
