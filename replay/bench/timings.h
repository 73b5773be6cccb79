#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "reckon/value.h"

namespace reckon {

double rounded(double number, double scale);

// How long one piece of work took, and how long the Yardstick did at that time.
struct Timing {
  int64_t nanoseconds = 0;
  int64_t yardstick = 1;
};

// Counts durations in buckets 2% wide, so that its size does not depend on the log's.
class Timings {
 public:
  void add(const Timing& timing);

  uint64_t count() const { return count_; }
  double seconds() const { return static_cast<double>(total_) / 1e9; }

  // {name, count, seconds, share, p50Micros, p99Micros, maxMicros}
  Value to_value(std::string_view name, double all_seconds) const;

  // {name, count, seconds, parts}. The parts are consecutive stretches of the work, in kPartsPerUnit for each run of
  // the Yardstick. Every round has the same stretches.
  static constexpr double kPartsPerUnit = 10'000;
  Value to_cost(std::string_view name) const;

 private:
  static constexpr size_t kPerDoubling = 32;
  static constexpr size_t kMostParts = 4096;

  double percentile(double fraction) const;

  uint64_t count_ = 0;
  int64_t total_ = 0;
  int64_t longest_ = 0;
  std::vector<double> parts_;
  uint64_t part_length_ = 1;
  std::array<uint64_t, 40 * kPerDoubling> buckets_{};
};

}  // namespace reckon
