// Time, chance and faults. All of a run follows from its seed.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "adapters/kube/backoff.h"
#include "reckon/loop.h"

namespace reckon::sim {

enum class Fault : uint8_t {
  kKill,
  kPowerLoss,
  kCleanRestart,
  kPause,
  kClockJump,
  kLeaseBlocked,
  kServerRestart,
  kEtcdRestored,
  kWatchDelayed,
  kWatchCut,
  kWatchSilent,
  kWatchExpired,
  kStaleRead,
  kShortPage,
  kSlowConnection,
  kConflict,
  kThrottled,
  kRefused,
  kRequestLost,
  kReplyLost,
  kLateWrite,
  kRecreated,
  kInstanceCrashed,
  kDiskSlow,
  kDiskFailed,
  kDiskLow,
  kDiskTailLost,
  kDiskReplaced,
};

constexpr std::array kFaultNames = {
    "kill -9",
    "power loss",
    "clean restart",
    "pause",
    "clock jump",
    "Lease blocked",
    "API server restart",
    "etcd restored",
    "watch delayed",
    "watch cut",
    "watch silent",
    "watch expired",
    "stale read",
    "short page",
    "slow connection",
    "conflict",
    "429",
    "write refused",
    "request lost",
    "reply lost",
    "write lands late",
    "object re-created",
    "PostgreSQL crashed",
    "disk slow",
    "disk write failed",
    "disk nearly full",
    "unsynced tail lost",
    "disk replaced",
};
static_assert(kFaultNames.size() == static_cast<size_t>(Fault::kDiskReplaced) + 1);

struct Tally {
  Duration simulated = 0;
  uint64_t edits = 0;
  uint64_t schema_edits = 0;  // Of those, the ones that a CRD's schema gave.
  uint64_t writes = 0;
  uint64_t decisions = 0;
  uint64_t expectations = 0;     // Facts about the settled cluster that were checked.
  uint64_t canaries_masked = 0;  // Records that show the canary only with --show-secrets.
  std::array<uint64_t, kFaultNames.size()> faults{};

  bool operator==(const Tally&) const = default;
};

struct Violation {
  std::string promise;
  std::string detail;
};

class World {
 public:
  static constexpr Time kEpoch = 1'767'225'600 * kSecond;  // 2026-01-01T00:00:00Z

  // A seed leaves out about half of the kinds of fault, since a fault can hide what another would show.
  explicit World(uint64_t seed) : jitter_(seed) {
    for (int64_t& strength : strengths_) strength = chance(50) ? between(1, 3) : 0;
  }

  Duration now() const { return tally.simulated; }
  void after(Duration delay, std::function<void()> event) { events_.emplace(now() + delay, std::move(event)); }
  Duration next_event() const { return events_.empty() ? INT64_MAX : events_.begin()->first; }
  void run_next_event() { events_.extract(events_.begin()).mapped()(); }
  void advance_to(Duration time) { tally.simulated = std::max(now(), time); }

  int64_t between(int64_t least, int64_t most) { return jitter_.between(least, most); }
  bool chance(int percent) { return between(0, 99) < percent; }
  size_t index_below(size_t size) { return between(0, static_cast<int64_t>(size) - 1); }

  // Mostly short, so that events race; sometimes up to `most`.
  Duration delay_up_to(Duration most) { return between(1, std::max<Duration>(most >> between(0, 10), 1)); }

  // Whether the fault happens at this chance of it. If so, it is counted.
  bool strikes(Fault fault, int per_mille) {
    if (calm || between(0, 999) >= per_mille * strengths_[static_cast<size_t>(fault)]) return false;
    count(fault);
    return true;
  }
  void count(Fault fault) {
    ++tally.faults[static_cast<size_t>(fault)];
    if (trace) trace(std::string("fault: ") + kFaultNames[static_cast<size_t>(fault)]);
  }

  // The first one ends the run.
  void violate(std::string promise, std::string detail) {
    if (violations.empty()) violations.push_back({std::move(promise), std::move(detail)});
  }

  bool calm = false;
  int64_t uids_made = 0;  // Across all clusters.
  Tally tally;
  std::vector<Violation> violations;
  std::function<void(const std::string& line)> trace;

 private:
  Jitter jitter_;
  std::array<int64_t, kFaultNames.size()> strengths_{};
  std::multimap<Duration, std::function<void()>> events_;
};

// One process's loop. As in EventLoop, a round handles what has arrived and then the timers,
// unless those are long overdue.
class ProcessLoop final : public Loop {
 public:
  ProcessLoop(const World& world, const Duration& clock_error) : world_(world), clock_error_(clock_error) {}

  Duration now() const override { return world_.now(); }
  Time wall() const override { return World::kEpoch + now() + clock_error_; }
  void post(std::function<void()> task) override { inbox_.push_back(std::move(task)); }

  Duration next_round() const {
    const Duration due = inbox_.empty() ? next_deadline() : now();
    return due < 0 ? INT64_MAX : std::max(due, paused_until);
  }
  void run_round() {
    if (next_deadline() >= 0 && now() - next_deadline() > kSecond) run_due_timers();
    for (const auto& task : std::exchange(inbox_, {})) task();
    run_due_timers();
  }

  Duration paused_until = 0;

 private:
  const World& world_;
  const Duration& clock_error_;
  std::vector<std::function<void()>> inbox_;
};

}  // namespace reckon::sim
