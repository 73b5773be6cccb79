#pragma once

#include <cstdint>
#include <deque>

#include "replay/serve/kubernetes_api.h"
#include "replay/serve/served_history.h"

namespace reckon {

// Moves an API along a history.
class Player {
 public:
  Player(ServedHistory& served, KubernetesApi& api) : served_(served), api_(api) {}

  Result<void> jump_to(const When& when);

  // Applies the next changes up to this time, a batch at most. False if there are no more for now.
  Result<bool> play_until(Time time);

  // Of the moment that it last jumped to, or the last record that it has read since.
  Seq seq() const { return seq_; }
  Time time() const { return time_; }

 private:
  struct Step {
    Time time = 0;
    Key key;
    Value masked;
  };

  Result<void> read_ahead();

  ServedHistory& served_;
  KubernetesApi& api_;
  std::deque<Step> steps_;
  EngineSettings settings_;
  Seq seq_ = 0;
  Time time_ = 0;
  uint64_t numbering_ = 0;
};

}  // namespace reckon
