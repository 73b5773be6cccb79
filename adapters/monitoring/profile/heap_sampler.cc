#include "adapters/monitoring/profile/heap_sampler.h"

#include <execinfo.h>
#include <malloc.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <new>
#include <unordered_map>
#include <utility>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define RECKON_SANITIZER_OWNS_NEW
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define RECKON_SANITIZER_OWNS_NEW
#endif
#endif

namespace reckon {
namespace {

constexpr double kMeanBytesBetweenSamples = 64 * 1024;
constexpr int kOwnFrames = 2;
constexpr int kFilterBits = 15;

struct Allocation {
  Stack stack;
  size_t bytes = 0;
};

struct Samples {
  std::mutex mutex;
  std::unordered_map<void*, Allocation> live;
};

std::atomic<bool> sampling;
std::array<std::atomic<uint32_t>, size_t{1} << kFilterBits> sampled_near;  // It spares nearly every delete the lock.
thread_local bool in_sampler = false;  // Its own allocations must not come back to it.

// Never destroyed: threads allocate while the process exits.
Samples& samples() {
  static auto* const all = new Samples;
  return *all;
}

class SamplerScope {
 public:
  SamplerScope() { in_sampler = true; }
  SamplerScope(const SamplerScope&) = delete;
  SamplerScope& operator=(const SamplerScope&) = delete;
  ~SamplerScope() { in_sampler = false; }
};

std::atomic<uint32_t>& filter_for(const void* block) {
  return sampled_near[(reinterpret_cast<uintptr_t>(block) * 0x9E3779B97F4A7C15) >> (64 - kFilterBits)];
}

// Gaps are exponential, so that every byte has the same chance whatever the pattern of sizes.
bool is_due(size_t bytes) {
  thread_local std::array<unsigned short, 3> seed = {1, 2, 3};
  const auto next_gap = [] { return -std::log(1 - erand48(seed.data())) * kMeanBytesBetweenSamples; };
  thread_local double gap = next_gap();
  gap -= static_cast<double>(bytes);
  if (gap > 0) return false;
  gap = next_gap();
  return true;
}

[[maybe_unused, gnu::noinline]] void allocated(void* block, size_t bytes) {
  if (in_sampler || !is_due(bytes)) return;
  const SamplerScope scope;
  std::array<void*, kDeepestStack> frames{};
  const int depth = std::max(backtrace(frames.data(), kDeepestStack), kOwnFrames);
  const std::scoped_lock lock(samples().mutex);
  samples().live[block] = {Stack(frames.begin() + kOwnFrames, frames.begin() + depth), bytes};
  ++filter_for(block);
}

[[maybe_unused, gnu::noinline]] void freeing(void* block) {
  if (in_sampler || filter_for(block).load(std::memory_order_relaxed) == 0) return;
  const SamplerScope scope;
  const std::scoped_lock lock(samples().mutex);
  filter_for(block) -= samples().live.erase(block);
}

}  // namespace

void sample_heap(bool on) {
  const SamplerScope scope;
  const std::scoped_lock lock(samples().mutex);
  for (const auto& [block, allocation] : std::exchange(samples().live, {})) --filter_for(block);
  sampling = on;
}

Profile heap_profile() {
  Profile profile{{"inuse_objects", "count"}, {"inuse_space", "bytes"}, std::llround(kMeanBytesBetweenSamples)};
  const struct mallinfo2 totals = mallinfo2();
  auto unexplained = static_cast<int64_t>(totals.uordblks + totals.hblkhd);
  const SamplerScope scope;
  const std::scoped_lock lock(samples().mutex);
  for (const auto& [block, allocation] : samples().live) {
    const auto bytes = static_cast<double>(allocation.bytes);
    const double stands_for = 1 / -std::expm1(-bytes / kMeanBytesBetweenSamples);
    profile.samples.push_back({allocation.stack, std::llround(stands_for), std::llround(stands_for * bytes)});
    unexplained -= profile.samples.back().amount;
  }
  if (unexplained > 0) profile.samples.push_back({{}, 0, unexplained});
  return profile;
}

}  // namespace reckon

// The standard library's other forms call these. They are weak, so that a program may bring an allocator of its own.
#ifndef RECKON_SANITIZER_OWNS_NEW
[[gnu::weak]] void* operator new(size_t bytes) {
  void* block = nullptr;
  while ((block = std::malloc(bytes == 0 ? 1 : bytes)) == nullptr) {
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr) throw std::bad_alloc();
    handler();
  }
  if (reckon::sampling.load(std::memory_order_relaxed)) [[unlikely]] {
    reckon::allocated(block, bytes);
  }
  return block;
}

[[gnu::weak]] void operator delete(void* block) noexcept {
  if (reckon::sampling.load(std::memory_order_relaxed)) [[unlikely]] {
    reckon::freeing(block);
  }
  std::free(block);
}

[[gnu::weak]] void operator delete(void* block, size_t /*bytes*/) noexcept { operator delete(block); }
#endif
