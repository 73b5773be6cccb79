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

// A snapshot takes time and room from history; a long segment makes a start slower.
constexpr int kRecordsPerSnapshot = 2;

// A segment that began before the first lists has a small snapshot, but the next would be as large as those lists.
constexpr size_t kObjectsInSmallestSegment = 700;

// Reading the records that are not indexed yet begins where their stream does.
constexpr Seq kMostRecordsInStream = 4096;

}  // namespace

LogWriter::LogWriter(LogStorage storage, const LogOptions& options, Seq last_seq)
    : seal_(storage.seal),
      free_bytes_(std::move(storage.free_bytes)),
      index_(std::move(storage.index_upkeep)),
      index_bytes_(index_ ? index_->bytes() : 0),
      set_aside_(std::move(storage.set_aside)),
      options_(options),
      committer_(std::move(storage.blocks), last_seq, options.threading),
      appended_(last_seq),
      flushed_(last_seq),
      stream_first_(last_seq + 1) {}

Result<LogWriter::Opened> LogWriter::open(LogStorage storage, const LogOptions& options) {
  const Result<LogReader> reader = LogReader::open(storage);
  RECKON_TRY(reader);
  Result<LogCursor> cursor = reader->read_from(reader->segment_at_seq(UINT64_MAX));
  RECKON_TRY(cursor);
  for (;;) {
    const Result<const Record*> record = cursor->next();
    RECKON_TRY(record);
    if (*record == nullptr) break;
  }
  std::unique_ptr<LogWriter> writer(new LogWriter(std::move(storage), options, cursor->state().last_seq()));
  writer->segments_ = reader->segments();
  if (!writer->segments_.empty()) {
    writer->segments_.back().bytes = writer->segments_.back().snapshot_bytes + cursor->record_bytes_read();
  }
  const uint64_t limit = options.retention.bytes == 0 ? UINT64_MAX : options.retention.bytes;
  if (writer->index_) writer->index_->start(limit - std::min(limit, writer->bytes()), options.index_failed);
  return Opened{std::move(writer), cursor->take_state()};
}

void LogWriter::append(const Record& record, const State& before) {
  RECKON_CHECK(record.seq == before.last_seq() + 1);
  if (segments_.empty()) start_segment(before, record.time);
  if (record.as<TurnBegan>() != nullptr && appended_ >= segments_.back().first_seq)
    prepare_segment(before, record.time);
  RECKON_CHECK(record.seq == std::max(appended_ + 1, segments_.back().first_seq));
  if (entries_.empty()) block_first_ = record.seq;
  encoder_.append(record, before, entries_);
  appended_ = record.seq;
  if (entries_.size() >= kBlockEntryBytes) finish_block();
}

void LogWriter::flush() {
  RECKON_CHECK(durable() <= flushed_ && flushed_ <= appended_);
  if (flushed_ == appended_) return;
  finish_block();
  flushed_ = appended_;
  committer_.submit({Action::kSync, flushed_});
}

Result<void> LogWriter::sync() {
  flush();
  return committer_.drain();
}

uint64_t LogWriter::bytes() const {
  uint64_t total = index_bytes_;
  for (const Segment& segment : segments_) total += segment.bytes;
  return total;
}

bool LogWriter::segment_is_full(const State& state, Time now) const {
  const Segment& segment = segments_.back();
  const Retention& retention = options_.retention;
  if (retention.age != 0 && now - segment.start_time > retention.age / kSegmentsPerLimit) return true;
  const uint64_t smallest =
      options_.smallest_segment * std::max<size_t>(state.objects().size() / kObjectsInSmallestSegment, 1);
  uint64_t wanted = std::max(smallest, kRecordsPerSnapshot * segment.snapshot_bytes);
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

void LogWriter::prepare_segment(const State& state, Time now) {
  if (must_make_room(now)) return start_segment(state, now);
  if (!snapshot_ || !snapshot_->follows(state)) {
    if (!segment_is_full(state, now)) return;
    snapshot_.emplace(state, options_.smallest_slice);
    snapshot_began_ = now;
  }
  // With hardly any turns, slices would put off retention.
  const Duration age = options_.retention.age;
  if ((age != 0 && now - snapshot_began_ > age / kSegmentsPerLimit) || snapshot_->write_slice(state))
    start_segment(state, now);
}

void LogWriter::start_segment(const State& state, Time now) {
  RECKON_CHECK(state.last_seq() >= appended_);
  finish_block();
  const uint64_t previous_bytes = segments_.empty() ? 0 : segments_.back().bytes;
  if (!segments_.empty()) committer_.submit({Action::kCut});
  flushed_ = appended_ = state.last_seq();  // By the sync below.
  segments_.push_back({appended_ + 1, now});

  if (!snapshot_ || !snapshot_->follows(state)) snapshot_.emplace(state, options_.smallest_slice);
  for (std::string& plain : std::move(*snapshot_).finish(state)) {
    Segment& growing = segments_.back();
    growing.snapshot_bytes = growing.bytes += plain.size() + Seal::kOverhead;
    committer_.submit({Action::kPut,
                       0,
                       {{growing.first_seq, BlockPart::kSnapshot, growing.snapshot_blocks++}, std::move(plain)},
                       &seal_});
  }
  snapshot_.reset();
  start_afresh();

  apply_retention(now);
  const Segment& segment = segments_.back();
  const Seq first_kept = segments_.front().first_seq;
  put(BlockPart::kHeader, 0,
      encode_header({now, segment.snapshot_blocks, segment.snapshot_bytes, previous_bytes, first_kept}));
  committer_.submit({Action::kSync, appended_});
  committer_.submit({Action::kTrim, first_kept});
}

void LogWriter::start_afresh() {
  compressor_.restart();
  encoder_.values.clear();
  block_flags_ = kNewStream | kNewValueTable;
  stream_first_ = appended_ + 1;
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
  if (index_) index_bytes_ = index_->bytes();
  drop_set_aside_logs(now);
  const Retention& retention = options_.retention;
  for (uint64_t to_free = shortfall(); segments_.size() > 1;) {
    const bool too_old = retention.age != 0 && segments_[1].start_time < now - retention.age;
    const bool too_large = retention.bytes != 0 && bytes() + segments_.back().snapshot_bytes > retention.bytes;
    if (!too_old && !too_large && to_free == 0) return;
    const double share = static_cast<double>(segments_.front().bytes) / static_cast<double>(bytes() - index_bytes_);
    const auto of_index = static_cast<uint64_t>(share * static_cast<double>(index_bytes_));
    to_free -= std::min(to_free, segments_.front().bytes + of_index);
    index_bytes_ -= of_index;
    segments_.erase(segments_.begin());
  }
}

void LogWriter::finish_block() {
  if (entries_.empty()) return;
  std::string plain(1, static_cast<char>(std::exchange(block_flags_, 0)));
  compressor_.append(entries_, plain);
  entries_.clear();
  put(BlockPart::kRecords, block_first_, plain);
  if (encoder_.values.is_large() || appended_ - stream_first_ >= kMostRecordsInStream) start_afresh();
}

void LogWriter::put(BlockPart part, uint64_t index, std::string_view plain) {
  const BlockKey key{segments_.back().first_seq, part, index};
  Block block{key, seal_.close(plain, key.bytes())};
  segments_.back().bytes += block.bytes.size();
  committer_.submit({Action::kPut, 0, std::move(block)});
}

}  // namespace reckon
