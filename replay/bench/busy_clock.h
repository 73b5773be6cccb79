#pragma once

#include <algorithm>
#include <cstdint>

namespace reckon {

// A clock that stands still while other processes have the core. Reading a thread's CPU time is a system call, which
// costs as much as some of the steps that are timed. So it reads a steady clock, and the CPU time only after a long
// step.
class BusyClock {
 public:
  using Nanoseconds = int64_t (*)();

  BusyClock(Nanoseconds steady, Nanoseconds thread_cpu)
      : steady_(steady), thread_cpu_(thread_cpu), last_(steady()), away_(last_ - thread_cpu()) {}

  int64_t now() {
    const int64_t reading = steady_();
    int64_t step = reading - last_;
    last_ = reading;
    if (step > kLongStep) {
      const int64_t cpu = thread_cpu_();
      step -= std::clamp<int64_t>(reading - cpu - away_, 0, step);
      last_ = steady_();  // The next step must not pay for the call, in which the kernel may switch tasks.
      away_ = last_ - cpu;
    }
    return busy_ += step;
  }

 private:
  static constexpr int64_t kLongStep = 50'000;

  Nanoseconds steady_;
  Nanoseconds thread_cpu_;
  int64_t last_;
  int64_t away_;
  int64_t busy_ = 0;
};

}  // namespace reckon
