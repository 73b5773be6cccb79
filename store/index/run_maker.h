#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "store/block_decoder.h"
#include "store/index/run.h"
#include "store/log_reader.h"

namespace reckon {

// A record's row is an entry with a table of its own.
void encode_row(const StoredRecord& stored, EntryEncoder& encoder, std::string& out);

// Makes the rows for a segment from its blocks. It folds nothing, so it costs a fraction of reading the segment, and
// its memory does not grow with the cluster.
class RunMaker {
 public:
  // Gives the bytes of a record's row.
  using Keep = FunctionRef<void(StoredRecord&& stored, std::string& out)>;

  // It goes on after this run of the segment, or else from the snapshot.
  RunMaker(const LogReader& log, size_t segment, const RunHeader* previous);

  // Fills an empty run with whole blocks, up to about `most_bytes` or record `last`. After an error it has the records
  // before the damage.
  Result<void> fill(RunRows& run, size_t most_bytes, Keep keep, Seq last = UINT64_MAX);

  // During `keep`: the row of a record that is better read from the log, or nothing.
  std::string pointer_if_listed(const StoredRecord& stored) const;

 private:
  void add_snapshot(RunRows& run);
  bool add_block(RunRows& run, Keep keep);
  void add_record(RunRows& run, StoredRecord stored, Keep keep);
  void add_name(RunRows& run, const Key& key);

  const LogReader& log_;
  size_t segment_;
  bool needs_snapshot_;
  Seq first_new_;  // Those before it have rows, and are read only for their values.
  Seq next_;
  Time now_;
  Seq stream_first_;
  Time stream_time_;
  bool in_long_block_ = false;
  BlockDecoder decoder_;
  std::unordered_map<Value, size_t, ValueHash> types_;
  std::unordered_set<Key, KeyHash> named_;
  std::vector<Place> places_;
  std::string bytes_;
};

}  // namespace reckon
