#pragma once

#include "reckon/time.h"

namespace reckon {

// Each wake-up costs system calls, a sync and cold caches: several times the work itself. So a loop whose input comes
// faster than a beat works to that beat, and any other answers at once.
class Load {
 public:
  static constexpr Duration kBeat = 10 * kMillisecond;

  bool busy() const { return busy_; }

  // After each look at the sockets.
  void note(Duration now, bool found_input) {
    ++(found_input ? full_ : empty_);
    const Duration length = now - window_began_;
    if (length < kWindow) return;
    busy_ = busy_ ? full_ > empty_ : full_ * kBeat > length * 3 / 2;
    window_began_ = now;
    full_ = empty_ = 0;
  }

 private:
  static constexpr Duration kWindow = 10 * kBeat;

  Duration window_began_ = 0;
  int full_ = 0;
  int empty_ = 0;
  bool busy_ = false;
};

}  // namespace reckon
