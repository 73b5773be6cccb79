#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "adapters/monitoring/exposition.h"
#include "core/engine/recorder.h"
#include "reckon/loop.h"

namespace reckon {

// Stands in front of the log, and counts its records. Counts outlast the reopening of a log.
class RecordMetrics final : public Journal {
 public:
  RecordMetrics(Loop& loop, const EngineSettings& settings);

  // Before the first record of each log.
  void attach(Journal& next);

  void append(const Record& record, const State& before) override;
  void became_durable(Seq seq);

  void expose(Exposition& out) const;

  // Those whose last call failed. The state forgets that while an action is tried again.
  const std::set<Key>& failing_questions() const { return failing_questions_; }

 private:
  enum Ending : uint8_t { kSuccess, kError, kRequeue, kRequeueAfter, kEndings };

  struct Counts {
    Value controller;
    std::array<uint64_t, kEndings> endings{};
    std::array<uint64_t, static_cast<size_t>(WriteResult::kDropped) + 1> writes{};
    uint64_t writes_avoided = 0;
    Histogram queued = {};
    Histogram reconciling = {};
    std::map<std::string, uint64_t, std::less<>> held_back = {};  // By rival.
  };

  // A decision whose writes are not all finished.
  struct Open {
    Duration began_at = 0;
    size_t writes = 0;
    Ending ending = kSuccess;
  };

  Counts& counts_of(const Value& controller);
  void count(const Decision& decision, const Record& record, bool leader, Duration now);
  void count(const WriteFinished& outcome, Duration now);

  Loop& loop_;
  Journal* next_ = nullptr;
  std::vector<Counts> controllers_;
  std::array<std::pair<std::string_view, uint64_t>, std::variant_size_v<RecordBody>> records_{};
  uint64_t gaps_ = 0;
  std::map<std::string, uint64_t> call_failures_;  // By question type.
  std::set<Key> failing_questions_;
  Histogram syncing_;

  Duration last_record_at_ = 0;                    // Whatever passes until a decision's record went into making it.
  std::deque<std::pair<Seq, Duration>> turns_;     // When the latest turns began, to date a trigger.
  std::deque<std::pair<Seq, Duration>> unsynced_;  // Decisions that write.
  std::unordered_map<Seq, Open> open_;
};

// What needs no counting: queues, sources, objects, and the gauges that reducers set.
void expose_state(Exposition& out, const State& state, const std::set<Key>& failing_questions = {});

}  // namespace reckon
