#include "replay/bench/yardstick.h"

#include <algorithm>
#include <map>
#include <string>

#include "reckon/check.h"

namespace reckon {
namespace {

constexpr int64_t kBetweenRuns = 1'000'000;

// It allocates, compares text and follows pointers, as reducers do. Baselines count in its runs, so it must not change.
void fixed_work() {
  constexpr size_t kKeys = 127;
  std::map<std::string, size_t> counts;
  for (size_t i = 0; i < 2 * kKeys; ++i) ++counts["/metadata/labels/" + std::to_string(i * 37 % kKeys)];
  RECKON_CHECK(counts.size() == kKeys);
}

}  // namespace

Yardstick::Yardstick(FunctionRef<int64_t()> nanoseconds) : nanoseconds_(nanoseconds) {
  while (runs_ < recent_.size()) measure();
}

int64_t Yardstick::after(int64_t worked) {
  worked_ += worked;
  if (worked_ >= kBetweenRuns) measure();
  return median_;
}

void Yardstick::measure() {
  fixed_work();  // So that the time does not depend on what the other work has left in the caches.
  const int64_t start = nanoseconds_();
  fixed_work();
  recent_[runs_++ % recent_.size()] = nanoseconds_() - start;
  auto sorted = recent_;
  std::ranges::sort(sorted);
  median_ = std::max<int64_t>(sorted[sorted.size() / 2], 1);
  worked_ = 0;
}

}  // namespace reckon
