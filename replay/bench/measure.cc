#include "replay/bench/measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "core/decide/decide.h"
#include "core/value/object_json.h"
#include "reckon/json.h"
#include "replay/bench/rounds.h"
#include "replay/bench/tally.h"
#include "replay/bench/yardstick.h"
#include "store/log_writer.h"

namespace reckon {
namespace {

class DiscardedBlocks : public MemoryBlocks {
 public:
  Result<void> put(const BlockKey& /*key*/, std::string_view /*bytes*/) override { return {}; }
};

// "vsphere/VSphereCluster", with the group only if that tells two apart, and then any fixed name.
std::string reconciler_name(const Controller& controller, const Reconciler& reconciler) {
  const Kind& kind = reconciler.kind;
  const bool has_namesake = std::ranges::any_of(controller.reconcilers, [&](const Reconciler& other) {
    return other.kind.kind == kind.kind && group_of(other.kind.api_version) != group_of(kind.api_version);
  });
  std::string name = fmt::format("{}/{}", controller.name, kind.kind);
  if (has_namesake && !group_of(kind.api_version).empty()) name.append(".").append(group_of(kind.api_version));
  if (!reconciler.fixed_name.empty()) name.append("/").append(reconciler.fixed_name);
  return name;
}

class Meter {
 public:
  Meter(std::span<const Controller> controllers, FunctionRef<int64_t()> nanoseconds, const State& start, Tally& tally)
      : controllers_(controllers.begin(), controllers.end()),
        nanoseconds_(nanoseconds),
        yardstick_(nanoseconds),
        writer_(LogWriter::open({std::make_shared<DiscardedBlocks>(), Seal("bench")}, {{0, 0}, Threading::kInline})
                    .value()
                    .writer),
        tally_(tally) {
    start.snapshot([&](const SnapshotItem& item) { state_.restore(item); });
    for (Controller& controller : controllers_) {
      for (Reconciler& reconciler : controller.reconcilers) {
        names_[&reconciler] = reconciler_name(controller, reconciler);
        reconciler.reduce = timed_reducer(reconciler.reduce);
      }
    }
  }
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  void redo(const Record& record) {
    if (const auto* seen = record.as<ObjectSeen>()) {
      const std::string text = to_json(seen->object);
      const auto previous = [&](std::string_view, std::string_view) { return state_.objects().object(seen->key); };
      tally_.parse.add(timed([&] { parse_object(text, previous); }));
    }
    tally_.events += record.as<ObjectSeen>() != nullptr || record.as<ObjectGone>() != nullptr ? 1 : 0;
    if (const auto* decision = record.as<Decision>()) reconcile(decision->task);
    tally_.log.add(timed([&] {
      if (record.as<TurnBegan>() != nullptr) writer_->flush();
      writer_->append(record, state_);
    }));
    tally_.fold.add(timed([&] { state_.apply(record); }));
  }

  void finish() {
    writer_->flush();
    tally_.log_bytes += writer_->bytes();
  }

 private:
  Timing timed(FunctionRef<void()> work) {
    const int64_t start = nanoseconds_();
    work();
    const int64_t took = nanoseconds_() - start;
    return {took, yardstick_.after(took)};
  }

  // What decide() spends outside the reducer is the diff, so the operator's own path needs no clock.
  Reducer timed_reducer(const Reducer& reduce) {
    return [this, reduce](const View& view, const Key& key) {
      const int64_t start = nanoseconds_();
      try {
        Plan plan = reduce(view, key);
        reducing_ += nanoseconds_() - start;
        return plan;
      } catch (...) {
        reducing_ += nanoseconds_() - start;
        throw;
      }
    };
  }

  void reconcile(const TaskId& id) {
    const TaskState* task = state_.tasks().find(id);
    const Reconciler* reconciler = find_reconciler(controllers_, id);
    if (task == nullptr || reconciler == nullptr) return;
    reducing_ = 0;
    Decision decision;
    const auto [took, yardstick] = timed([&] { decision = decide(controllers_, state_, *task); });
    tally_.add_reconcile(names_[reconciler], decision, {reducing_, yardstick}, {took - reducing_, yardstick});
  }

  std::vector<Controller> controllers_;
  std::map<const Reconciler*, std::string> names_;
  FunctionRef<int64_t()> nanoseconds_;
  Yardstick yardstick_;
  std::unique_ptr<LogWriter> writer_;
  State state_;
  Tally& tally_;
  int64_t reducing_ = 0;
};

Result<Value> measure_round(std::span<const LogReader> logs, std::span<const Controller> controllers,
                            FunctionRef<int64_t()> nanoseconds) {
  Tally tally;
  for (const LogReader& log : logs) {
    Result<LogCursor> cursor = log.read_from(0);
    RECKON_TRY(cursor);
    Meter meter(controllers, nanoseconds, cursor->state(), tally);
    for (;;) {
      const Result<const Record*> record = cursor->next();
      RECKON_TRY(record);
      if (*record == nullptr) break;
      meter.redo(**record);
    }
    meter.finish();
  }
  return tally.to_value();
}

}  // namespace

Result<Value> measure_engine(std::span<const LogReader> logs, std::span<const Controller> controllers,
                             FunctionRef<int64_t()> nanoseconds, int rounds) {
  std::vector<Value> results;
  for (int round = 0; round < rounds; ++round) {
    const Result<Value> result = measure_round(logs, controllers, nanoseconds);
    RECKON_TRY(result);
    results.push_back(*result);
  }
  return combine_rounds(std::move(results));
}

Result<LogReader> log_in_memory(const std::vector<Record>& records) {
  const LogStorage storage = memory_log();
  Result<LogWriter::Opened> log = LogWriter::open(storage, {{0, 0}, Threading::kInline});
  RECKON_TRY(log);
  for (const Record& record : records) {
    log->writer->append(record, log->state);
    log->state.apply(record);
  }
  RECKON_TRY(log->writer->sync());
  return LogReader::open(storage);
}

}  // namespace reckon
