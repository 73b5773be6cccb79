#include "replay/bench/measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/decide/decide.h"
#include "core/value/object_json.h"
#include "reckon/json.h"
#include "reckon/text.h"
#include "store/log_writer.h"

namespace reckon {
namespace {

double rounded(double number, double scale) { return std::round(number * scale) / scale; }

// Counts durations in buckets 2% wide, so that its size does not depend on the log's.
class Timings {
 public:
  void add(int64_t nanoseconds) {
    ++count_;
    total_ += nanoseconds;
    longest_ = std::max(longest_, nanoseconds);
    ++buckets_[std::min<size_t>(static_cast<size_t>(std::log2(std::max<int64_t>(nanoseconds, 1)) * kPerDoubling),
                                buckets_.size() - 1)];
  }

  uint64_t count() const { return count_; }
  double seconds() const { return static_cast<double>(total_) / 1e9; }

  Value to_value(std::string_view name, double all_seconds) const {
    return Value::object({{"name", name},
                          {"count", count_},
                          {"seconds", rounded(seconds(), 1e6)},
                          {"share", rounded(seconds() / all_seconds, 1e3)},
                          {"p50Micros", percentile(0.5)},
                          {"p99Micros", percentile(0.99)},
                          {"maxMicros", rounded(static_cast<double>(longest_) / 1e3, 100)}});
  }

 private:
  static constexpr size_t kPerDoubling = 32;

  double percentile(double fraction) const {
    size_t bucket = 0;
    for (uint64_t seen = buckets_[0]; static_cast<double>(seen) < fraction * static_cast<double>(count_);)
      seen += buckets_[++bucket];
    return count_ == 0 ? 0 : rounded(std::exp2(static_cast<double>(bucket) / kPerDoubling) / 1e3, 100);
  }

  uint64_t count_ = 0;
  int64_t total_ = 0;
  int64_t longest_ = 0;
  std::array<uint64_t, 40 * kPerDoubling> buckets_{};
};

class DiscardedBlocks : public MemoryBlocks {
 public:
  Result<void> put(const BlockKey& /*key*/, std::string_view /*bytes*/) override { return {}; }
};

std::string table(std::string_view heading, const Value& rows) {
  std::string text = fmt::format("\n{:<16} {:>10} {:>9} {:>6} {:>9} {:>9} {:>10}\n", heading, "COUNT", "SECONDS",
                                 "SHARE", "P50 µs", "P99 µs", "MAX µs");
  for (const Value& row : rows.items()) {
    text += fmt::format("{:<16} {:>10} {:>9.3f} {:>5.0f}% {:>9.1f} {:>9.1f} {:>10.1f}\n", printable(row["name"].str()),
                        row["count"].integer(), row["seconds"].number(), row["share"].number() * 100,
                        row["p50Micros"].number(), row["p99Micros"].number(), row["maxMicros"].number());
  }
  return text;
}

class Meter {
 public:
  Meter(std::span<const Controller> controllers, FunctionRef<int64_t()> nanoseconds, const State& start)
      : controllers_(controllers),
        nanoseconds_(nanoseconds),
        writer_(LogWriter::open({std::make_shared<DiscardedBlocks>(), Seal("bench")}, {{0, 0}, Threading::kInline})
                    .value()
                    .writer) {
    start.snapshot([&](const SnapshotItem& item) { state_.restore(item); });
  }

  void redo(const Record& record) {
    if (const auto* seen = record.as<ObjectSeen>()) {
      const std::string text = to_json(seen->object);
      const auto previous = [&](std::string_view, std::string_view) { return state_.objects().object(seen->key); };
      parse_.add(timed([&] { parse_object(text, previous); }));
    }
    events_ += record.as<ObjectSeen>() != nullptr || record.as<ObjectGone>() != nullptr ? 1 : 0;
    if (const auto* decision = record.as<Decision>()) reconcile(decision->task);
    log_.add(timed([&] {
      if (record.as<TurnBegan>() != nullptr) writer_->flush();
      writer_->append(record, state_);
    }));
    fold_.add(timed([&] { state_.apply(record); }));
  }

  Value result() {
    writer_->flush();
    const double seconds = std::max(parse_.seconds() + fold_.seconds() + reduce_.seconds() + log_.seconds(), 1e-9);
    Value controllers = Value::array();
    for (const auto& [name, timings] : by_controller_)
      controllers = controllers.appended(timings.to_value(name, seconds));
    return Value::object(
        {{"scope", "engine only: no network, no disk"},
         {"events", events_},
         {"reconciles", reduce_.count()},
         {"seconds", rounded(seconds, 1e6)},
         {"eventsPerSecond", std::round(static_cast<double>(events_) / seconds)},
         {"reconcilesPerSecond", std::round(static_cast<double>(reduce_.count()) / seconds)},
         {"logBytes", writer_->bytes()},
         {"stages", Value::array({parse_.to_value("parse", seconds), fold_.to_value("fold", seconds),
                                  reduce_.to_value("reduce", seconds), log_.to_value("log", seconds)})},
         {"controllers", controllers}});
  }

 private:
  int64_t timed(FunctionRef<void()> work) const {
    const int64_t start = nanoseconds_();
    work();
    return nanoseconds_() - start;
  }

  void reconcile(const TaskId& id) {
    const TaskState* task = state_.tasks().find(id);
    if (task == nullptr || find_reconciler(controllers_, id) == nullptr) return;
    const int64_t took = timed([&] { decide(controllers_, state_, *task); });
    reduce_.add(took);
    by_controller_[std::string(id.controller.str())].add(took);
  }

  std::span<const Controller> controllers_;
  FunctionRef<int64_t()> nanoseconds_;
  std::unique_ptr<LogWriter> writer_;
  State state_;
  uint64_t events_ = 0;
  Timings parse_;
  Timings fold_;
  Timings reduce_;
  Timings log_;
  std::map<std::string, Timings> by_controller_;
};

}  // namespace

Result<Value> measure_engine(const LogReader& log, std::span<const Controller> controllers,
                             FunctionRef<int64_t()> nanoseconds) {
  Result<LogCursor> cursor = log.read_from(0);
  RECKON_TRY(cursor);
  for (Meter meter(controllers, nanoseconds, cursor->state());;) {
    const Result<const Record*> record = cursor->next();
    RECKON_TRY(record);
    if (*record == nullptr) return meter.result();
    meter.redo(**record);
  }
}

std::string measurement_text(const Value& measurement) {
  const auto whole = [&](std::string_view name) { return measurement[name].integer(); };
  std::string text = fmt::format(
      "Engine only: one thread, no network, no disk.\n{} events and {} reconciles in {:.3f} s: {} events/s, {} "
      "reconciles/s. Log: {} bytes.\n",
      whole("events"), whole("reconciles"), measurement["seconds"].number(), whole("eventsPerSecond"),
      whole("reconcilesPerSecond"), whole("logBytes"));
  text += table("STAGE", measurement["stages"]);
  if (measurement["controllers"].empty())
    return text + "\nNo reducer ran: the recording holds no decisions of these controllers.\n";
  return text + table("CONTROLLER", measurement["controllers"]);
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
