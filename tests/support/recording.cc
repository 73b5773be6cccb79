#include "tests/support/recording.h"

#include <fmt/core.h>

#include "reckon/check.h"
#include "tests/support/random_value.h"
#include "tests/support/widget.h"

namespace reckon {

std::vector<Record> eventful_story(int steps, uint64_t seed) {
  Scenario cluster({widget_controller()});
  RandomValues random(seed, false);
  cluster.cluster().admission = [](const Key& key, const Value& object) {
    if (key.kind() != "Part") return object;
    return key.name() == "w0" ? yaml("{kind: Status, code: 422}") : object.with("/spec/default", 1);
  };
  for (int step = 0; step < steps; ++step) {
    const std::string name = fmt::format("w{}", random.below(6));
    if (!cluster.get("Widget/" + name)) {
      cluster.given_object(yaml(kOneWidget).with("/metadata/name", name));
    } else if (random.below(6) == 0) {
      cluster.remove("Widget/" + name);
    } else {
      const Value widget = cluster.get("Widget/" + name);
      cluster.given_object(widget.with("/spec/part", random.mutated(widget.at("/spec/part"))));
    }
    if (step % 17 == 16) cluster.restart();
    if (step % 13 == 12) cluster.fail_sources("Part", kForbidden).settle().fail_sources("Part", "");
    cluster.advance(kMinute);
  }
  return cluster.records();
}

void write_records(const std::vector<Record>& records, const LogStorage& storage, LogOptions options) {
  options.threading = Threading::kInline;
  auto [writer, state] = LogWriter::open(storage, options).value();
  for (const Record& record : records) {
    if (record.seq <= state.last_seq()) continue;
    if (record.as<TurnBegan>() != nullptr) writer->flush();
    writer->append(record, state);
    state.apply(record);
  }
  RECKON_CHECK(writer->sync());
}

LogReader log_of(const std::vector<Record>& records, const LogOptions& options) {
  const LogStorage storage = memory_log();
  write_records(records, storage, options);
  return LogReader::open(storage).value();
}

Result<std::vector<Record>> read_records(const LogStorage& storage, size_t first_segment) {
  const Result<LogReader> reader = LogReader::open(storage);
  RECKON_TRY(reader);
  Result<LogCursor> cursor = reader->read_from(first_segment);
  RECKON_TRY(cursor);
  for (std::vector<Record> records;;) {
    const Result<const Record*> record = cursor->next();
    RECKON_TRY(record);
    if (*record == nullptr) return records;
    records.push_back(**record);
  }
}

}  // namespace reckon
