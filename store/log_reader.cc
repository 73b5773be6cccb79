#include "store/log_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "store/entry_codec.h"

namespace reckon {
namespace {

std::string unseal(const Seal& seal, const Block& block) {
  std::optional<std::string> plain = seal.open(block.bytes, block.key.bytes());
  if (!plain || plain->empty()) throw Malformed("its block fails the integrity check");
  return std::move(*plain);
}

Result<Block> block_at(Blocks& blocks, const BlockKey& key) {
  Result<std::optional<Block>> found = blocks.next(key);
  RECKON_TRY(found);
  if (!*found || (*found)->key != key) throw Malformed("its block is missing");
  return std::move(**found);
}

// Runs `read`, and makes any damage that it meets an error about `what` at `seq`.
template <typename Reader>
auto guarded(std::string_view what, const Seq& seq, const Reader& read) -> decltype(read()) {
  const auto damaged = [&](std::string_view cause, ErrorCode code) {
    return fail(fmt::format("the log cannot be read at {} {}: {}", what, seq, cause),
                code == ErrorCode::kCorrupt ? "'reckon export' saves the records before it" : "", code);
  };
  try {
    auto result = read();
    if (!result) return damaged(result.error().message, result.error().code);
    return result;
  } catch (const Malformed& error) {
    return damaged(error.what(), ErrorCode::kCorrupt);
  }
}

}  // namespace

void LogCursor::load(const Block& block) {
  const std::string plain = unseal(storage_.seal, block);
  if ((plain[0] & kNewStream) != 0) decompressor_.restart();
  if ((plain[0] & kNewValueTable) != 0) values_.clear();
  decompressor_.expand(std::string_view(plain).substr(1), entries_);
  position_ = 0;
  if (entries_.empty()) throw Malformed("its block is empty");
}

Result<void> LogCursor::restore_snapshot() {
  const Segment& segment = segments_.front();
  for (uint64_t index = 0; index < segment.snapshot_blocks; ++index) {
    const Result<Block> block = block_at(*storage_.blocks, {segment.first_seq, BlockPart::kSnapshot, index});
    RECKON_TRY(block);
    load(*block);
    for (std::string_view rest = entries_; !rest.empty();) state_.restore(decode_snapshot_item(rest, values_));
  }
  entries_.clear();
  if (state_.last_seq() + 1 != segment.first_seq) throw Malformed("it is the snapshot of another moment");
  return {};
}

Result<bool> LogCursor::load_records() {
  const Seq seq = state_.last_seq() + 1;
  if (segment_ + 1 < segments_.size() && segments_[segment_ + 1].first_seq == seq) ++segment_;
  const BlockKey key{segments_[segment_].first_seq, BlockPart::kRecords, seq};
  const Result<std::optional<Block>> block = storage_.blocks->next(key);
  RECKON_TRY(block);
  if (!*block || (*block)->key != key) {
    // Blocks of a later segment without a header are a snapshot that a crash cut short.
    if (segment_ + 1 == segments_.size() && (!*block || (*block)->key.segment != key.segment)) return false;
    throw Malformed("its block is missing");
  }
  record_bytes_ += (*block)->bytes.size();
  load(**block);
  return true;
}

Result<const Record*> LogCursor::next() {
  if (record_) state_.apply(*record_);
  record_.reset();
  return guarded("record", state_.last_seq() + 1, [&]() -> Result<const Record*> {
    if (position_ >= entries_.size()) {
      const Result<bool> more = segments_.empty() ? false : load_records();
      RECKON_TRY(more);
      if (!*more) return nullptr;
    }
    std::string_view rest = std::string_view(entries_).substr(position_);
    record_ = decode_record(rest, state_, values_);
    position_ = entries_.size() - rest.size();
    return &*record_;
  });
}

Result<LogReader> LogReader::open(LogStorage storage, IfDamaged if_damaged) {
  LogReader reader(std::move(storage));
  std::vector<Segment>& segments = reader.segments_;
  Seq at = 0;
  const Result<void> listed = guarded("the header before record", at, [&]() -> Result<void> {
    Seq first_kept = 0;
    Seq headless = 0;
    for (;;) {
      const Result<std::optional<Block>> block = reader.storage_.blocks->next({at, BlockPart::kHeader});
      RECKON_TRY(block);
      if (!*block) break;
      const BlockKey key = (*block)->key;
      at = key.segment;
      if (key.part < BlockPart::kHeader) continue;
      if (key.part == BlockPart::kHeader) {
        const SegmentHeader header = decode_header(unseal(reader.storage_.seal, **block));
        if (!segments.empty()) segments.back().bytes = header.previous_bytes;
        segments.push_back({at, header.start_time, header.snapshot_blocks, header.snapshot_bytes});
        first_kept = header.first_kept;
      } else {
        headless = at;
      }
      if (++at == 0) throw Malformed("its number is too large");
    }
    std::erase_if(segments, [&](const Segment& segment) { return segment.first_seq < first_kept; });
    at = std::max(headless, first_kept);
    if (at != 0 && (headless >= first_kept || segments.empty() || segments[0].first_seq != first_kept)) {
      throw Malformed("its block is missing");
    }
    return {};
  });
  if (listed) return reader;
  if (if_damaged == IfDamaged::kFail || segments.empty()) return fail(listed.error());
  reader.storage_.loss = listed.error().message;
  return reader;
}

size_t LogReader::segment_at_seq(Seq seq) const {
  return std::max<ptrdiff_t>(std::ranges::upper_bound(segments_, seq, {}, &Segment::first_seq) - segments_.begin(), 1) -
         1;
}

size_t LogReader::segment_at_time(Time time) const {
  // Not a search: the clock may have been set back.
  size_t index = 0;
  while (index + 1 < segments_.size() && segments_[index + 1].start_time <= time) ++index;
  return index;
}

Result<std::vector<uint32_t>> LogReader::index_before(size_t segment) const {
  const Seq first = segments_.at(segment).first_seq;
  return guarded("the index before record", first, [&]() -> Result<std::vector<uint32_t>> {
    const Result<Block> block = block_at(*storage_.blocks, {first, BlockPart::kPreviousIndex});
    RECKON_TRY(block);
    return decode_index(unseal(storage_.seal, *block));
  });
}

Result<bool> LogReader::may_mention(size_t segment, const Key& key) const {
  if (segment + 1 >= segments_.size()) return true;
  const Result<std::vector<uint32_t>> index = index_before(segment + 1);
  RECKON_TRY(index);
  return std::ranges::binary_search(*index, index_hash(key));
}

Result<LogCursor> LogReader::read_from(size_t segment) const {
  if (segment >= segments_.size()) return LogCursor(storage_, {});
  LogCursor cursor(storage_, {segments_.begin() + static_cast<ptrdiff_t>(segment), segments_.end()});
  RECKON_TRY(
      guarded("the snapshot before record", segments_[segment].first_seq, [&] { return cursor.restore_snapshot(); }));
  return cursor;
}

}  // namespace reckon
