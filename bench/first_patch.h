#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "core/decide/decide.h"
#include "core/decide/read_tracker.h"
#include "replay/bench/workload.h"

namespace reckon {

// The moment in a controller's workload at which it first patches an object of some kind.
class FirstPatch {
 public:
  FirstPatch(const Controller& controller, std::string_view patched_kind) : controller_(controller) {
    const auto is_wanted = [&](const Write& write) {
      return write.verb == Verb::kPatch && write.key.kind() == patched_kind;
    };
    for (const Record& record : workload_records(controller, {8, 100})) {
      if (const auto* decision = record.as<Decision>();
          decision != nullptr && std::ranges::any_of(decision->writes, is_wanted)) {
        task_ = decision->task;
        return;
      }
      state_.apply(record);
    }
    throw std::logic_error("the workload never patches this kind");
  }

  ReadTracker tracker() const { return {state_, *state_.tasks().find(task_), reconciler().kind.has_status}; }
  Plan reduce(ReadTracker& tracker) const { return reconciler().reduce(View(tracker), task_.key); }

 private:
  const Reconciler& reconciler() const { return *find_reconciler({&controller_, 1}, task_); }

  Controller controller_;
  State state_;
  TaskId task_;
};

}  // namespace reckon
