#include "reckon/loop.h"

#include <algorithm>

namespace reckon {

void Loop::run_due_timers() {
  const Duration time = now();
  const uint64_t newest = timers_started_;
  while (!timers_.empty()) {
    const auto [slot, timer] = *timers_.begin();
    if (slot.first > time || slot.second > newest) return;
    timer->stop();
    const std::function<void()> action = timer->action_;
    action();
  }
}

void Timer::start(Duration delay) { start_at(loop_.now() + std::max<Duration>(delay, 0)); }

void Timer::start_at(Duration deadline) {
  stop();
  deadline_ = deadline;
  slot_ = {deadline_, ++loop_.timers_started_};
  loop_.timers_.emplace(slot_, this);
}

void Timer::start_within(Duration delay) {
  if (!running() || slot_.first > loop_.now() + delay) start(delay);
}

bool Timer::yield_if_late() {
  if (loop_.now() - deadline_ <= kSecond) return false;
  // Ahead of timers that have only just come due, or a slow action that keeps restarting itself would starve this one.
  start_at(loop_.now() - (kSecond / 4));
  return true;
}

void Timer::stop() {
  if (running()) loop_.timers_.erase(std::exchange(slot_, {}));
}

}  // namespace reckon
