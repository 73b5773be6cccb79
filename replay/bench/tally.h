#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/log/record.h"
#include "replay/bench/timings.h"

namespace reckon {

// What one round has cost.
class Tally {
 public:
  void add_reconcile(const std::string& reconciler, const Decision& decision, Timing reducing, Timing diffing);

  Value to_value() const;  // For combine_rounds().

  uint64_t events = 0;
  uint64_t log_bytes = 0;
  Timings parse;
  Timings fold;
  Timings log;

 private:
  struct OfReconciler {
    Timings whole;
    Timings reduce;
    Timings diff;
    uint64_t writes = 0;
  };
  struct OfObject {
    uint64_t count = 0;
    int64_t nanoseconds = 0;
  };

  Value costliest_objects(double all_seconds) const;

  Timings reduce_;
  Timings diff_;
  std::map<std::string, Timings> controllers_;
  std::map<std::string, OfReconciler> reconcilers_;
  std::map<TaskId, OfObject> objects_;
};

}  // namespace reckon
