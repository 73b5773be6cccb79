// Records and snapshot items as Cap'n Proto messages, back to back. Both directions carry a value table from one entry
// to the next, and a record is relative to the state before it. Decoding throws Malformed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/state/state.h"
#include "store/value_codec.h"

namespace reckon {

class EntryEncoder {
 public:
  void append(const Record& record, const State& before, std::string& out);
  void append(const SnapshotItem& item, std::string& out);

  ValueEncoder values;

 private:
  std::vector<uint64_t> scratch_ = std::vector<uint64_t>(2048);
  std::string delta_;
};

// Each takes one entry off the front of `in`.
Record decode_record(std::string_view& in, const State& before, ValueDecoder& values);
SnapshotItem decode_snapshot_item(std::string_view& in, ValueDecoder& values);

struct SegmentHeader {
  Time start_time = 0;
  uint64_t snapshot_blocks = 0;
  uint64_t snapshot_bytes = 0;
  uint64_t previous_bytes = 0;
  Seq first_kept = 0;
};

std::string encode_header(const SegmentHeader& header);
SegmentHeader decode_header(std::string_view in);

std::string encode_index(const std::vector<uint32_t>& hashes);
std::vector<uint32_t> decode_index(std::string_view in);

}  // namespace reckon
