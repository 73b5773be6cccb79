#pragma once

#include <string>

#include "reckon/value.h"
#include "tests/simulator/world.h"

namespace reckon::sim {

struct RunOptions {
  Value schemas;                // See read_schemas().
  bool trace = false;           // Prints each change, write and fault.
  std::string log_folder = {};  // If set, a run that fails or is traced leaves its logs there.
};

struct Outcome {
  std::string controller;
  Tally tally;
  std::vector<Violation> violations;
  size_t fingerprint = 0;  // Of every change to the cluster, and its time.
};

// A few minutes of edits and faults, then calm until the cluster settles, then the checks.
Outcome simulate(uint64_t seed, const RunOptions& options);

}  // namespace reckon::sim
