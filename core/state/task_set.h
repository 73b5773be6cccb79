#pragma once

#include <algorithm>
#include <vector>

#include "core/log/snapshot.h"

namespace reckon {

// The tasks that depend on something; one may be in it twice. Its order is by address, so sort what you take out.
class TaskSet {
 public:
  void insert(TaskState* task) { tasks_.insert(std::ranges::lower_bound(tasks_, task), task); }
  void erase(TaskState* task) {
    const auto found = std::ranges::lower_bound(tasks_, task);
    if (found != tasks_.end() && *found == task) tasks_.erase(found);
  }
  bool empty() const { return tasks_.empty(); }
  auto begin() const { return tasks_.begin(); }
  auto end() const { return tasks_.end(); }

 private:
  std::vector<TaskState*> tasks_;
};

}  // namespace reckon
