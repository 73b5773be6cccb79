#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reckon/controller.h"
#include "reckon/function_ref.h"
#include "store/log_reader.h"

namespace reckon {

// Does again, on one thread, all that the engine did for the logs: parse each event's JSON, fold it, run the reducers,
// compare their plans with the cluster, and encode, compress and seal the records. There is no network and no disk.
// `nanoseconds` reads a steady clock.
//
// Returns the round that took the median time, with the members that docs/benchmarking.md lists. Only `costs` are
// taken from all rounds.
Result<Value> measure_engine(std::span<const LogReader> logs, std::span<const Controller> controllers,
                             FunctionRef<int64_t()> nanoseconds, int rounds = 1);

// A log in memory that holds these records.
Result<LogReader> log_in_memory(const std::vector<Record>& records);

}  // namespace reckon
