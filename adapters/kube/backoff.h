#pragma once

#include <algorithm>
#include <cstdint>

#include "reckon/time.h"

namespace reckon {

// Spreads retries. The same seed gives the same delays on every platform (SplitMix64).
class Jitter {
 public:
  explicit Jitter(uint64_t seed) : state_(seed) {}

  Duration between(Duration least, Duration most) {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return least + static_cast<Duration>((mixed ^ (mixed >> 31)) % static_cast<uint64_t>(most - least + 1));
  }

 private:
  uint64_t state_;
};

class Backoff {
 public:
  static constexpr Duration kFirst = 200 * kMillisecond;
  static constexpr Duration kLongest = 10 * kSecond;

  Duration next(Jitter& jitter, Duration at_least = 0) {
    ceiling_ = std::clamp(2 * ceiling_, kFirst, kLongest);
    return std::max(jitter.between(ceiling_ / 2, ceiling_), at_least);
  }
  void reset() { ceiling_ = 0; }

 private:
  Duration ceiling_ = 0;
};

}  // namespace reckon
