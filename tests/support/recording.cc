#include "tests/support/recording.h"

#include "core/base/check.h"

namespace reckon {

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
