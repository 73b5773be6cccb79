#include "store/index/indexer.h"

#include <algorithm>

#include "store/index/run_maker.h"
#include "store/index/shared_values.h"

namespace reckon {
namespace {

// The log's writer starts to drop history when a little less than this is free.
bool has_room(const LogReader& log) {
  constexpr uint64_t kReserve = uint64_t{24} << 20;
  const std::function<uint64_t()>& free_bytes = log.storage().free_bytes;
  return !free_bytes || free_bytes() > kReserve + (5 * log.segments().back().snapshot_bytes);
}

// None if any is damaged.
Result<std::vector<RunHeader>> sound_runs(const LogReader& log, size_t segment, bool read_pages) {
  try {
    RunReader reader(log.storage());
    std::vector<RunHeader> runs = reader.headers(log.segments()[segment].first_seq, log.end_of(segment));
    for (const RunHeader& run : runs) {
      if (read_pages) reader.for_all(run, [](const Row&) {});
    }
    return runs;
  } catch (const Unreadable& error) {
    return fail(error.what(), error.code);
  } catch (const Malformed&) {
    return std::vector<RunHeader>();
  }
}

// Throws Malformed unless the summary is missing, or is that of these runs.
bool has_summary(RunReader& reader, const std::vector<RunHeader>& runs) {
  const std::optional<RunHeader> stored = reader.summary(runs.front().first_seq, runs.back().last_seq);
  if (!stored) return false;
  require(std::ranges::equal(stored->runs, runs, {}, {}, &RunHeader::first_seq), "a summary is that of other runs");
  reader.for_all(*stored, [](const Row&) {});
  return true;
}

Result<void> write_summary(const LogReader& log, size_t segment) {
  RunReader reader(log.storage());
  std::vector<RunHeader> runs;
  try {
    runs = reader.headers(log.segments()[segment].first_seq, log.end_of(segment));
    if (runs.empty() || runs.back().last_seq != log.end_of(segment)) return {};
    if (has_summary(reader, runs)) return {};
  } catch (const Malformed&) {
    if (runs.empty()) return {};  // Retention has just dropped the segment.
  }
  try {
    return reader.summarize(runs).write(*log.storage().index, log.storage().seal);
  } catch (const Malformed& error) {
    return fail(error.what(), ErrorCode::kCorrupt);
  }
}

}  // namespace

Seq Indexer::first_with_room(const LogReader& log) const {
  const std::function<uint64_t()>& free_bytes = log.storage().free_bytes;
  uint64_t room = std::min(room_, free_bytes ? free_bytes() / 2 : UINT64_MAX);
  for (size_t segment = log.segments().size() - 1; segment-- > 0;) {
    const Result<std::vector<RunHeader>> runs = sound_runs(log, segment, false);
    const uint64_t needed = runs && runs->empty() ? log.segments()[segment].bytes * 3 / 2 : 0;
    if (needed > room) return log.segments()[segment + 1].first_seq;
    room -= needed;
  }
  return 0;
}

Result<void> Indexer::update(const LogStorage& storage) {
  const Result<LogReader> log = LogReader::open(storage, LogReader::IfDamaged::kSalvage);
  if (!log || log->segments().empty()) return {};
  RECKON_TRY(storage.index->trim(log->segments().front().first_seq));
  if (segment_ == 0) first_with_room_ = first_with_room(*log);
  for (size_t segment = log->segment_at_seq(segment_); segment < log->segments().size(); ++segment) {
    if (stopping_ || !has_room(*log)) break;
    RECKON_TRY(update_segment(*log, segment));
  }
  return {};
}

Result<void> Indexer::update_segment(const LogReader& log, size_t segment) {
  Blocks& index = *log.storage().index;
  const Seq first = log.segments()[segment].first_seq;
  const Result<std::vector<RunHeader>> runs = sound_runs(log, segment, first != segment_);
  RECKON_TRY(runs);
  segment_ = first;
  if (runs->empty()) {
    // One that is damaged is made anew in any case.
    const std::optional<Block> next = index.next({first}).value_or(std::nullopt);
    if (first < first_with_room_ && (!next || next->key.segment != first)) return {};
    RECKON_TRY(index.cut());
  }
  RunMaker maker(log, segment, runs->empty() ? nullptr : &runs->back());
  while (!stopping_ && has_room(log)) {
    RunRows run;
    run.reserve(run_bytes_ + (run_bytes_ / 4));
    SharedValues shared;
    EntryEncoder encoder(&shared);
    const auto keep = [&](const StoredRecord& stored, std::string& out) {
      out = maker.pointer_if_listed(stored);
      if (out.empty()) encode_row(stored, encoder, out);
    };
    if (!maker.fill(run, run_bytes_, keep) || run.header.last_seq < run.header.first_seq) break;
    Place place = kFirstSharedPlace;
    for (const std::string& table : std::move(shared).tables()) run.add({place++, 0, 0, table});
    RECKON_TRY(run.write(index, log.storage().seal));
  }
  return write_summary(log, segment);
}

}  // namespace reckon
