#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "reckon/controller.h"
#include "reckon/function_ref.h"
#include "store/log_reader.h"

namespace reckon {

// Does again, on one thread, all that the engine did for a log: parse each event's JSON, fold it, run the reducers, and
// encode, compress and seal the records. There is no network and no disk. `nanoseconds` reads a steady clock.
//
// Returns {scope, events, reconciles, seconds, eventsPerSecond, reconcilesPerSecond, logBytes, stages, controllers}.
// Stages and controllers are lists of {name, count, seconds, share, p50Micros, p99Micros, maxMicros}.
Result<Value> measure_engine(const LogReader& log, std::span<const Controller> controllers,
                             FunctionRef<int64_t()> nanoseconds);

std::string measurement_text(const Value& measurement);

// A log in memory that holds these records.
Result<LogReader> log_in_memory(const std::vector<Record>& records);

}  // namespace reckon
