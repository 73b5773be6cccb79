#pragma once

#include <span>

#include "core/state/state.h"
#include "reckon/controller.h"

namespace reckon {

// In a shadow's decision: 1 if Reconciler::takeover_risks found none, and otherwise 0, with the label `risks`.
constexpr std::string_view kTakeoverGauge = "takeover_safe";

// The reconciler that runs a task, or null if this build has none.
const Reconciler* find_reconciler(std::span<const Controller> controllers, const TaskId& task);

// Runs the task's reducer and turns its plan into a decision. Pure: the operator and the replayer both call this.
//
// A standby decides on no writes. In shadow mode the writes go to a scratch overlay until the reducer is content, and
// the decision holds the net difference.
Decision decide(std::span<const Controller> controllers, const State& state, const TaskState& task);

// The object as it would be after the write, but for the API server's defaults. Absent if it would be gone.
Value imagine(const Value& object, const Write& write, Time now);

}  // namespace reckon
