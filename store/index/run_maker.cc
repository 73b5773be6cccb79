#include "store/index/run_maker.h"

#include "reckon/json.h"

namespace reckon {
namespace {

constexpr size_t kLongestCopiedRow = 200;
constexpr size_t kLongBlockBytes = size_t{32} << 10;

}  // namespace

void encode_row(const StoredRecord& stored, EntryEncoder& encoder, std::string& out) {
  encoder.values.clear();
  encoder.append(stored, out);
}

RunMaker::RunMaker(const LogReader& log, size_t segment, const RunHeader* previous)
    : log_(log),
      segment_(segment),
      needs_snapshot_(previous == nullptr),
      first_new_(previous != nullptr ? previous->last_seq + 1 : log.segments()[segment].first_seq),
      next_(previous != nullptr ? previous->stream_first : first_new_),
      now_(previous != nullptr ? previous->stream_time : 0),
      stream_first_(next_),
      stream_time_(now_) {}

Result<void> RunMaker::fill(RunRows& run, size_t most_bytes, Keep keep, Seq last) {
  types_.clear();
  named_.clear();
  run.header.first_seq = first_new_;
  run.header.last_seq = first_new_ - 1;
  if (std::exchange(needs_snapshot_, false))
    RECKON_TRY(guarded("the snapshot before record", first_new_, [&] { add_snapshot(run); }));
  Result<void> read = guarded("record", next_, [&] {
    while (first_new_ <= std::min(last, log_.end_of(segment_)) &&
           (first_new_ == run.header.first_seq || run.bytes() < most_bytes) && add_block(run, keep)) {
    }
  });
  run.header.stream_first = stream_first_;
  run.header.stream_time = stream_time_;
  return read;
}

void RunMaker::add_snapshot(RunRows& run) {
  const Segment& segment = log_.segments()[segment_];
  const LogStorage& storage = log_.storage();
  for (uint64_t index = 0; index < segment.snapshot_blocks; ++index) {
    std::string number;
    put_varint(index, number);
    Key last;
    bool is_named = false;
    const auto note = [&](const Key& key, const Source& source, bool is_absent) {
      if (source ? source.scope() != last : key != last) {
        run.add({source ? place_of(source) : place_of(key), 0, 0, number});
        last = key;
        is_named = false;
      }
      if (key && !is_absent && !std::exchange(is_named, true)) add_name(run, key);
      return false;
    };
    const Block block = block_at(*storage.blocks, {segment.first_seq, BlockPart::kSnapshot, index});
    for (std::string_view rest = decoder_.load(unseal(storage.seal, block)); !rest.empty();) {
      const std::optional<SnapshotItem> item = decode_snapshot_item(rest, *decoder_.values(), note);
      if (const auto* head = item ? std::get_if<SnapshotHead>(&*item) : nullptr) now_ = head->now;
    }
  }
  run.header.last_time = stream_time_ = now_;
}

bool RunMaker::add_block(RunRows& run, Keep keep) {
  const LogStorage& storage = log_.storage();
  const std::optional<Block> block =
      record_block(*storage.blocks, log_.segments()[segment_].first_seq, segment_ + 1 == log_.segments().size(), next_);
  if (!block) return false;
  const std::string plain = unseal(storage.seal, *block);
  if (stands_alone(plain)) {
    stream_first_ = next_;
    stream_time_ = now_;
  }
  std::string_view rest = decoder_.load(plain);
  in_long_block_ = rest.size() >= kLongBlockBytes;
  for (; !rest.empty(); ++next_) {
    StoredRecord stored = decode_stored_record(rest, next_, now_, decoder_.values());
    now_ = stored.record.time;
    if (next_ >= first_new_) add_record(run, std::move(stored), keep);
  }
  run.header.last_block = block->key.index;
  run.header.tag = tag_of(*block);
  return true;
}

// A long list fills a stream with a few hundred objects, so it is read as quickly as a block of a snapshot.
std::string RunMaker::pointer_if_listed(const StoredRecord& stored) const {
  const auto* seen = stored.record.as<ObjectSeen>();
  const bool listed =
      in_long_block_ && seen != nullptr && seen->origin == Origin::kList && replaces_whole(stored.delta);
  return listed ? pointer_to_log(log_.segments()[segment_].first_seq, stream_first_) : "";
}

void RunMaker::add_record(RunRows& run, StoredRecord stored, Keep keep) {
  const Record& record = stored.record;
  RunHeader& header = run.header;
  if (next_ == header.first_seq || now_ != header.last_time) run.add({kTurnPlace, next_, now_, ""});
  header.last_seq = first_new_++;
  header.last_time = now_;
  header.latest_time = std::max(header.latest_time, now_);

  // An object that had a version before is named by that, or by the snapshot.
  if (record.as<ObjectSeen>() == nullptr || replaces_whole(stored.delta)) {
    for_each_subject(record, [&](const Key& key) {
      if (named_.insert(key).second) add_name(run, key);
    });
  }
  places_.clear();
  for_each_place(record, [&](Place place) { places_.push_back(place); });
  if (places_.empty()) return;
  bytes_.clear();
  keep(std::move(stored), bytes_);
  run.add({places_[0], next_, now_, bytes_});
  if (bytes_.size() > kLongestCopiedRow && places_.size() > 1) bytes_ = pointer_to(places_[0]);
  for (const Place place : std::span(places_).subspan(1)) {
    if (place != places_[0]) run.add({place, next_, now_, bytes_});
  }
}

void RunMaker::add_name(RunRows& run, const Key& key) {
  if (!key || key.is_question()) return;
  const auto [type, is_new] = types_.try_emplace(key.type(), types_.size());
  if (is_new) run.header.types.push_back(to_json(key.type()));
  bytes_.clear();
  put_varint(type->second, bytes_);
  run.add({place_of_name(key.name()), 0, 0, bytes_.append(key.ns())});
}

}  // namespace reckon
