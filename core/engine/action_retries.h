#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "core/log/source.h"
#include "reckon/time.h"

namespace reckon {

// Before the next attempt at an action or an observation. `last` is 0 after the first failure.
Duration next_call_delay(Duration last);

// When each action that has failed may be tried again. It is lost at a restart, which begins each back-off anew.
class ActionRetries {
 public:
  void failed(const Source& action, Time now);
  void started(const Source& action);  // It keeps its count of failures.
  void forget(const Source& action);

  std::vector<Source> due(Time now) const;
  Time next_after(Time now) const;  // 0 if there is none.

 private:
  struct Retry {
    Duration delay = 0;
    Time at = 0;
  };

  std::unordered_map<Source, Retry, SourceHash> retries_;
  std::set<std::pair<Time, Source>> order_;
};

}  // namespace reckon
