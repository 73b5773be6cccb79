#include "adapters/monitoring/profile/profiles.h"

#include <execinfo.h>
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>

#include "adapters/monitoring/profile/heap_sampler.h"
#include "adapters/monitoring/profile/pprof.h"
#include "reckon/clock.h"

namespace reckon {
namespace {

constexpr Duration kSamplePeriod = 10 * kMillisecond;
constexpr Duration kCollectPeriod = 100 * kMillisecond;
constexpr int64_t kNanosecondsPerTick = 1000;
constexpr int kLongestSeconds = 600;
constexpr int kHandlerFrames = 2;  // The handler and the kernel's trampoline.

// The signal handler fills a free slot, and the request's thread empties it.
struct Slot {
  enum class Use : uint8_t { kFree, kFilling, kFull };

  std::atomic<Use> use;
  int depth;
  std::array<void*, kDeepestStack> frames;
};

std::array<Slot, 256> slots;
std::atomic<size_t> next_slot;
std::atomic<bool> stopped;

// backtrace() is safe here once it has loaded the unwinder, which since glibc 2.35 takes no lock.
void take_sample(int /*signal*/) {
  const int saved_errno = errno;
  Slot& slot = slots[next_slot++ % slots.size()];
  if (auto expected = Slot::Use::kFree; slot.use.compare_exchange_strong(expected, Slot::Use::kFilling)) {
    slot.depth = backtrace(slot.frames.data(), kDeepestStack);
    slot.use = Slot::Use::kFull;
  }
  errno = saved_errno;
}

void collect(std::map<Stack, int64_t>& counts) {
  for (Slot& slot : slots) {
    if (slot.use != Slot::Use::kFull) continue;
    if (slot.depth > kHandlerFrames) {
      Stack stack(slot.frames.begin() + kHandlerFrames, slot.frames.begin() + slot.depth);
      stack[0] = static_cast<char*>(stack[0]) + 1;  // It is no return address, and so has no call before it.
      ++counts[stack];
    }
    slot.use = Slot::Use::kFree;
  }
}

void set_sample_period(Duration period) {
  const itimerval timer{{0, period}, {0, period}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

Profile cpu_profile(Duration length) {
  struct sigaction action{};
  action.sa_handler = take_sample;
  action.sa_flags = SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  std::map<Stack, int64_t> counts;
  const Duration began = steady_time();
  set_sample_period(kSamplePeriod);
  while (steady_time() - began < length && !stopped) {
    std::this_thread::sleep_for(std::chrono::microseconds(kCollectPeriod));
    collect(counts);
  }
  set_sample_period(0);
  collect(counts);
  Profile profile{
      {"samples", "count"}, {"cpu", "nanoseconds"}, kSamplePeriod * kNanosecondsPerTick, steady_time() - began};
  for (const auto& [stack, count] : counts) profile.samples.push_back({stack, count, count * profile.period});
  return profile;
}

HttpServer::Response attachment(const Profile& profile) {
  return {200, encode_profile(profile), "application/octet-stream"};
}

HttpServer::Response serve_cpu(const HttpServer::Request& request) {
  int seconds = 30;
  if (const auto given = request.query.find("seconds"); given != request.query.end()) {
    const std::string_view text = given->second;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
    if (error != std::errc() || end != text.end() || seconds < 1 || seconds > kLongestSeconds)
      return {400, "seconds takes a whole number from 1 to 600\n"};
  }
  static std::mutex one_at_a_time;
  const std::unique_lock lock(one_at_a_time, std::try_to_lock);
  if (!lock) return {409, "another CPU profile is being taken; try again when it ends\n"};
  return attachment(cpu_profile(seconds * kSecond));
}

}  // namespace

void start_profiling() {
  void* frame = nullptr;
  backtrace(&frame, 1);
  stopped = false;
  sample_heap(true);
}

void stop_profiling() {
  stopped = true;
  sample_heap(false);
}

HttpServer::Response serve_profile(const HttpServer::Request& request) {
  if (request.path == "/debug/pprof/profile") return serve_cpu(request);
  if (request.path == "/debug/pprof/heap") return attachment(heap_profile());
  const bool index = request.path == "/debug/pprof/" || request.path == "/debug/pprof";
  return {index ? 200 : 404,
          "give one of these to 'go tool pprof':\n/debug/pprof/profile?seconds=30\n/debug/pprof/heap\n"};
}

}  // namespace reckon
