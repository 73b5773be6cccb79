#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "core/engine/input.h"
#include "core/engine/recorder.h"
#include "core/redact/redact.h"
#include "reckon/logging.h"
#include "reckon/loop.h"

namespace reckon {

// Stands in front of the log, and turns the records that people care about into the process's log lines.
//
// It never floods: a complaint is repeated only when it changes, and each level has a budget of lines a second.
class Reporter final : public Journal {
 public:
  static constexpr int kBurstLines = 200;
  static constexpr Duration kLinePeriod = 100 * kMillisecond;

  Reporter(Journal& next, Loop& loop);

  void append(const Record& record, const State& before) override;

  // The record of an outcome has only the refusal's text, in which paths cannot be told from values.
  void report_outcome(const WriteOutcome& outcome);

 private:
  void report_source(const SourceChanged& change, const State& before);
  void report_call(const SourceChanged& change, const State& before);
  void report_decision(const Decision& decision, Seq seq, const State& before);
  void report_shadow_writes(const Decision& decision, Seq seq, const State& before);
  void report_held_back(const WriteFinished& outcome, const State& before);

  // Whether `text` differs from the last for this key and topic. An absent text forgets the last.
  bool is_news(const Key& key, std::string_view topic, const Value& text);
  bool may_log(Level level);

  Journal& next_;
  Loop& loop_;
  std::optional<Redactor> redactor_;
  std::unordered_map<Key, Value, KeyHash> said_;
  std::array<Duration, 3> budget_full_at_ = {};  // For each level but debug.
  uint64_t left_out_ = 0;
  Timer summary_timer_;
};

}  // namespace reckon
