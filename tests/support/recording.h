#pragma once

#include <vector>

#include "store/log_reader.h"
#include "store/log_writer.h"

namespace reckon {

// Of the widget controller: edits, refusals, timers, deletions, a failing source and restarts, a minute apart.
std::vector<Record> eventful_story(int steps, uint64_t seed = 1);

// Appends the records that the log does not have yet, with a sync before each turn. Throws on an error.
void write_records(const std::vector<Record>& records, const LogStorage& storage, LogOptions options = {});

// A log in memory that holds these records.
LogReader log_of(const std::vector<Record>& records, const LogOptions& options = {});

Result<std::vector<Record>> read_records(const LogStorage& storage, size_t first_segment = 0);

}  // namespace reckon
