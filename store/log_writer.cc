#include "store/log_writer.h"

#include <algorithm>
#include <cstdlib>

#include "reckon/check.h"
#include "store/log_reader.h"

namespace reckon {
namespace {

using Action = Committer::Step::Action;

constexpr size_t kBlockEntryBytes = size_t{128} << 10;

constexpr uint64_t kSmallestReserve = uint64_t{16} << 20;

// Retention drops whole segments, so it can only be as exact as they are small.
constexpr int kSegmentsPerLimit = 8;

// A snapshot pauses the engine and takes room from history; a long segment makes a start and a query slower.
constexpr int kRecordsPerSnapshot = 2;

void sort_distinct(std::vector<uint32_t>& hashes) {
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
}

}  // namespace

LogWriter::LogWriter(LogStorage storage, const LogOptions& options, Seq last_seq)
    : seal_(storage.seal),
      free_bytes_(std::move(storage.free_bytes)),
      set_aside_(std::move(storage.set_aside)),
      options_(options),
      committer_(std::move(storage.blocks), last_seq, options.threading),
      appended_(last_seq),
      flushed_(last_seq) {}

Result<LogWriter::Opened> LogWriter::open(LogStorage storage, const LogOptions& options) {
  const Result<LogReader> reader = LogReader::open(storage);
  RECKON_TRY(reader);
  Result<LogCursor> cursor = reader->read_from(reader->segment_at_seq(UINT64_MAX));
  RECKON_TRY(cursor);
  std::vector<uint32_t> subjects;
  for (;;) {
    const Result<const Record*> record = cursor->next();
    RECKON_TRY(record);
    if (*record == nullptr) break;
    for_each_subject(**record, [&](const Key& key) { subjects.push_back(index_hash(key)); });
  }
  std::unique_ptr<LogWriter> writer(new LogWriter(std::move(storage), options, cursor->state().last_seq()));
  writer->subjects_ = std::move(subjects);
  writer->segments_ = reader->segments();
  if (!writer->segments_.empty()) {
    writer->segments_.back().bytes = writer->segments_.back().snapshot_bytes + cursor->record_bytes_read();
  }
  return Opened{std::move(writer), cursor->take_state()};
}

void LogWriter::append(const Record& record, const State& before) {
  RECKON_CHECK(record.seq == before.last_seq() + 1);
  const bool between_turns = record.as<TurnBegan>() != nullptr;
  if (segments_.empty() || (between_turns && appended_ >= segments_.back().first_seq &&
                            (segment_is_full(record.time) || must_make_room(record.time)))) {
    start_segment(before, record.time);
  }
  RECKON_CHECK(record.seq == std::max(appended_ + 1, segments_.back().first_seq));
  if (entries_.empty()) block_first_ = record.seq;
  encoder_.append(record, before, entries_);
  appended_ = record.seq;
  note_subjects(record);
  if (entries_.size() >= kBlockEntryBytes) finish_block(BlockPart::kRecords, block_first_);
}

void LogWriter::flush() {
  RECKON_CHECK(durable() <= flushed_ && flushed_ <= appended_);
  if (flushed_ == appended_) return;
  finish_block(BlockPart::kRecords, block_first_);
  flushed_ = appended_;
  committer_.submit({Action::kSync, flushed_});
}

Result<void> LogWriter::sync() {
  flush();
  return committer_.drain();
}

uint64_t LogWriter::bytes() const {
  uint64_t total = 0;
  for (const Segment& segment : segments_) total += segment.bytes;
  return total;
}

bool LogWriter::segment_is_full(Time now) const {
  const Segment& segment = segments_.back();
  const Retention& retention = options_.retention;
  if (retention.age != 0 && now - segment.start_time > retention.age / kSegmentsPerLimit) return true;
  uint64_t wanted = std::max(options_.smallest_segment, kRecordsPerSnapshot * segment.snapshot_bytes);
  if (retention.bytes != 0) wanted = std::min(wanted, retention.bytes / kSegmentsPerLimit);
  return segment.bytes - segment.snapshot_bytes > std::max(segment.snapshot_bytes, wanted);
}

uint64_t LogWriter::shortfall() const {
  const Retention& retention = options_.retention;
  if (!free_bytes_ || (retention.age == 0 && retention.bytes == 0)) return 0;
  // The next snapshot is written twice, to RocksDB's journal and to a table, before anything can be dropped.
  const uint64_t wanted = kSmallestReserve + (4 * segments_.back().snapshot_bytes);
  return wanted - std::min(wanted, free_bytes_());
}

bool LogWriter::must_make_room(Time now) {
  if (std::abs(now - room_checked_at_) < kSecond) return false;
  room_checked_at_ = now;
  drop_set_aside_logs(now);
  return segments_.size() > 1 && shortfall() > 0;
}

void LogWriter::note_subjects(const Record& record) {
  for_each_subject(record, [&](const Key& key) { subjects_.push_back(index_hash(key)); });
  if (subjects_.size() < (4 * distinct_subjects_) + 4096) return;
  sort_distinct(subjects_);
  distinct_subjects_ = subjects_.size();
}

void LogWriter::start_segment(const State& state, Time now) {
  RECKON_CHECK(state.last_seq() >= appended_);
  finish_block(BlockPart::kRecords, block_first_);
  const uint64_t previous_bytes = segments_.empty() ? 0 : segments_.back().bytes;
  if (!segments_.empty()) committer_.submit({Action::kCut});
  flushed_ = appended_ = state.last_seq();  // By the sync below.
  segments_.push_back({appended_ + 1, now});

  sort_distinct(subjects_);
  put(BlockPart::kPreviousIndex, 0, encode_index(subjects_));
  subjects_.clear();
  distinct_subjects_ = 0;
  write_snapshot(state);

  apply_retention(now);
  const Segment& segment = segments_.back();
  const Seq first_kept = segments_.front().first_seq;
  put(BlockPart::kHeader, 0,
      encode_header({now, segment.snapshot_blocks, segment.snapshot_bytes, previous_bytes, first_kept}));
  committer_.submit({Action::kSync, appended_});
  committer_.submit({Action::kTrim, first_kept});
}

void LogWriter::write_snapshot(const State& state) {
  const auto start_afresh = [&] {
    compressor_.restart();
    encoder_.values.clear();
    block_flags_ = kNewStream | kNewValueTable;
  };
  Segment& segment = segments_.back();
  start_afresh();
  state.snapshot([&](const SnapshotItem& item) {
    if (entries_.size() >= kBlockEntryBytes) finish_block(BlockPart::kSnapshot, segment.snapshot_blocks++);
    encoder_.append(item, entries_);
  });
  finish_block(BlockPart::kSnapshot, segment.snapshot_blocks++);
  segment.snapshot_bytes = segment.bytes;
  start_afresh();  // A reader that comes from the segment before skips the snapshot.
}

void LogWriter::drop_set_aside_logs(Time now) {
  const Retention& retention = options_.retention;
  while (!set_aside_.empty()) {
    const SetAsideLog& oldest = set_aside_.front();
    uint64_t total = bytes();
    for (const SetAsideLog& log : set_aside_) total += log.bytes;
    // A log that had reached the size limit would otherwise go at the very moment when it is set aside.
    const bool just_replaced = set_aside_.size() == 1 && segments_.back().first_seq == 1 &&
                               segments_.back().start_time - oldest.time < kMinute;
    const bool too_old = retention.age != 0 && oldest.time < now - retention.age;
    const bool too_large = retention.bytes != 0 && total > retention.bytes && !just_replaced;
    if (!too_old && !too_large && shortfall() == 0) return;
    drop(oldest);  // What cannot be deleted is tried again at the next start.
    set_aside_.erase(set_aside_.begin());
  }
}

void LogWriter::apply_retention(Time now) {
  drop_set_aside_logs(now);
  const Retention& retention = options_.retention;
  for (uint64_t to_free = shortfall(); segments_.size() > 1;) {
    const bool too_old = retention.age != 0 && segments_[1].start_time < now - retention.age;
    const bool too_large = retention.bytes != 0 && bytes() + segments_.back().snapshot_bytes > retention.bytes;
    if (!too_old && !too_large && to_free == 0) return;
    to_free -= std::min(to_free, segments_.front().bytes);
    segments_.erase(segments_.begin());
  }
}

void LogWriter::finish_block(BlockPart part, uint64_t index) {
  if (entries_.empty()) return;
  std::string plain(1, static_cast<char>(std::exchange(block_flags_, 0)));
  compressor_.append(entries_, plain);
  entries_.clear();
  put(part, index, plain);
  if (encoder_.values.is_large()) {
    encoder_.values.clear();
    block_flags_ = kNewValueTable;
  }
}

void LogWriter::put(BlockPart part, uint64_t index, std::string_view plain) {
  const BlockKey key{segments_.back().first_seq, part, index};
  Block block{key, seal_.close(plain, key.bytes())};
  segments_.back().bytes += block.bytes.size();
  committer_.submit({Action::kPut, 0, std::move(block)});
}

}  // namespace reckon
