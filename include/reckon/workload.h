// For writing Controller::workload, which `bench` measures.
#pragma once

#include <cstdint>
#include <string_view>

#include "reckon/controller.h"
#include "reckon/function_ref.h"
#include "reckon/scenario.h"

namespace reckon {

// A whole workload from sample manifests. It copies them, each time into further namespaces, until `options.objects`
// are reconciled. Its changes edit a field of a copy or put it back, edit or delete something that the controller has
// made, or touch what no reducer reads. It edits only fields whose new value the reducer takes without a complaint.
//
// Set the scenario's answerer first, if the reducers call outside systems. It throws if no sample is reconciled, or if
// a reducer fails on one.
void play_samples(Scenario& scenario, const WorkloadOptions& options, std::string_view manifests);

// The same numbers from the same seed, on any machine.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  int below(int limit);  // From 0. The limit must be positive.

 private:
  uint64_t state_;
};

// Edits an object as a user would, unless it is gone.
void set_field(Scenario& scenario, const Key& key, std::string_view pointer, const Value& value);

// For a workload of your own: calls `change` `options.changes` times, in batches that grow with `options.objects`.
// After each batch it calls `react`, which plays the other controllers, and lets ten seconds pass.
void play_changes(Scenario& scenario, const WorkloadOptions& options, FunctionRef<void()> change,
                  FunctionRef<void()> react);

}  // namespace reckon
