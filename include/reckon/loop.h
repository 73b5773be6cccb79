// Time and timers for logic that runs on one thread. EventLoop is the real thing; tests move a clock of their own.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "reckon/time.h"

namespace reckon {

class Timer;

class Loop {
 public:
  virtual ~Loop() = default;

  virtual Duration now() const = 0;  // From an arbitrary start; it never steps back.
  virtual Time wall() const = 0;

  // Runs `task` on the loop's thread. Any thread may call this, so the task must not hold a Value.
  virtual void post(std::function<void()> task) = 0;

 protected:
  // The now() at which the first timer is due, or -1.
  Duration next_deadline() const { return timers_.empty() ? -1 : timers_.begin()->first.first; }

  // Timers that are started meanwhile wait for the next call, so they cannot starve the sockets.
  void run_due_timers();

 private:
  friend class Timer;
  using Slot = std::pair<Duration, uint64_t>;  // The deadline, then the order of starting.

  std::map<Slot, Timer*> timers_;
  uint64_t timers_started_ = 0;
};

// Calls `action` once for each start(), from the loop and never from start() itself. The action may destroy the timer.
class Timer {
 public:
  Timer(Loop& loop, std::function<void()> action) : loop_(loop), action_(std::move(action)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { stop(); }

  // Replaces any earlier deadline.
  void start(Duration delay);

  // Keeps an earlier deadline.
  void start_within(Duration delay);

  void stop();

  // For the action of a timer that lets writes out. After a pause of the process, a Lease that ran out must be noticed
  // first. So if this call comes far too late, the timer goes behind the other overdue ones, and the result is true.
  bool yield_if_late();

  bool running() const { return slot_.second != 0; }

 private:
  friend class Loop;

  void start_at(Duration deadline);

  Loop& loop_;
  std::function<void()> action_;
  Loop::Slot slot_;
  Duration deadline_ = 0;
};

}  // namespace reckon
