#include "replay/bench/timings.h"

#include <algorithm>
#include <cmath>

namespace reckon {

double rounded(double number, double scale) { return std::round(number * scale) / scale; }

void Timings::add(const Timing& timing) {
  if (count_ == kMostParts * part_length_) {
    for (size_t i = 0; i < kMostParts / 2; ++i) parts_[i] = parts_[2 * i] + parts_[(2 * i) + 1];
    parts_.resize(kMostParts / 2);
    part_length_ *= 2;
  }
  if (count_++ % part_length_ == 0) parts_.push_back(0);
  total_ += timing.nanoseconds;
  longest_ = std::max(longest_, timing.nanoseconds);
  parts_.back() += static_cast<double>(timing.nanoseconds) / static_cast<double>(timing.yardstick);
  const auto bucket = static_cast<size_t>(std::log2(std::max<int64_t>(timing.nanoseconds, 1)) * kPerDoubling);
  ++buckets_[std::min(bucket, buckets_.size() - 1)];
}

Value Timings::to_value(std::string_view name, double all_seconds) const {
  return Value::object({{"name", name},
                        {"count", count_},
                        {"seconds", rounded(seconds(), 1e6)},
                        {"share", rounded(seconds() / all_seconds, 1e3)},
                        {"p50Micros", percentile(0.5)},
                        {"p99Micros", percentile(0.99)},
                        {"maxMicros", rounded(static_cast<double>(longest_) / 1e3, 100)}});
}

Value Timings::to_cost(std::string_view name) const {
  std::vector<Value> parts(parts_.size());
  std::ranges::transform(parts_, parts.begin(), [](double units) { return std::llround(units * kPartsPerUnit); });
  return Value::object(
      {{"name", name}, {"count", count_}, {"seconds", rounded(seconds(), 1e6)}, {"parts", Value::array(parts)}});
}

double Timings::percentile(double fraction) const {
  size_t bucket = 0;
  for (uint64_t seen = buckets_[0]; static_cast<double>(seen) < fraction * static_cast<double>(count_);)
    seen += buckets_[++bucket];
  return count_ == 0 ? 0 : rounded(std::exp2(static_cast<double>(bucket) / kPerDoubling) / 1e3, 100);
}

}  // namespace reckon
