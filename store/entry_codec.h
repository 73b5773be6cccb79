// Records and snapshot items as Cap'n Proto messages, back to back. Both directions carry a value table from one entry
// to the next, and a record is relative to the state before it. Decoding throws Malformed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/state/state.h"
#include "store/value_codec.h"

namespace reckon {

// A record as it is stored, which can be read without the state before it.
struct StoredRecord {
  Record record;            // Without an ObjectSeen's object, or the reads that a Decision repeats.
  std::string delta;        // In place of the object.
  bool same_reads = false;  // As the task's decision before.
  std::shared_ptr<ValueDecoder> values;

  Record completed(const State& before) const;
};

class EntryEncoder {
 public:
  explicit EntryEncoder(Sharing* shared = nullptr) : values(shared) {}

  void append(const Record& record, const State& before, std::string& out);
  void append(const StoredRecord& stored, std::string& out);
  void append(const SnapshotItem& item, std::string& out);

  ValueEncoder values;

 private:
  std::vector<uint64_t> scratch_ = std::vector<uint64_t>(2048);
  std::string delta_;
};

// Each takes one entry off the front of `in`.
Record decode_record(std::string_view& in, const State& before, ValueDecoder& values);
StoredRecord decode_stored_record(std::string_view& in, Seq seq, Time now, const std::shared_ptr<ValueDecoder>& values);
void skip_record(std::string_view& in, ValueDecoder& values);

// It asks about each item but the head, by the key of its object or by its source, and decodes those that are wanted.
using WantedItem = FunctionRef<bool(const Key& key, const Source& source, bool is_absent)>;
std::optional<SnapshotItem> decode_snapshot_item(std::string_view& in, ValueDecoder& values, WantedItem wanted);

struct SegmentHeader {
  Time start_time = 0;
  uint64_t snapshot_blocks = 0;
  uint64_t snapshot_bytes = 0;
  uint64_t previous_bytes = 0;
  Seq first_kept = 0;
};

std::string encode_header(const SegmentHeader& header);
SegmentHeader decode_header(std::string_view in);

}  // namespace reckon
