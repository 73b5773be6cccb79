#pragma once

#include <algorithm>
#include <vector>

#include "core/state/state.h"

namespace reckon {

// The objects whose reducers wait for this question, in order.
inline std::vector<Key> askers_of(const State& state, const Source& question) {
  std::vector<Key> keys;
  for (const TaskState* task : state.sources().watchers(question)) keys.push_back(task->id.key);
  std::sort(keys.begin(), keys.end());
  return keys;
}

// The actions that a decision asks for, and that the task did not ask for before.
inline std::vector<Key> new_actions(const Decision& decision, const State& before) {
  const TaskState* task = before.tasks().find(decision.task);
  std::vector<Key> actions;
  for (const Read& read : decision.reads) {
    if (read.unknown && is_action(read.key) &&
        (task == nullptr || std::ranges::count(task->reads, read.key, &Read::key) == 0))
      actions.push_back(read.key);
  }
  return actions;
}

}  // namespace reckon
