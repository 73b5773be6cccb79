// The index is runs: each has the rows for some consecutive records of a segment, sorted by place, in sealed pages.
// store/README.md gives the bytes. Reading throws Malformed.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/compression.h"
#include "store/entry_codec.h"
#include "store/index/place.h"
#include "store/segment.h"

namespace reckon {

// A record, a turn, a name, or the number of a block of the snapshot that has an item from this place.
struct Row {
  Place place = 0;
  Seq seq = 0;  // 0 for the last two.
  Time time = 0;
  std::string_view bytes;
};

// A closed segment also has a summary, in the form of a run: for each place, a bit for each later run that has it.
struct RunHeader {
  Seq first_seq = 0;
  Seq last_seq = 0;
  Time last_time = 0;
  Time latest_time = INT64_MIN;  // The clock may have been set back.

  // The latest block of the log that can be read alone, and the time before it.
  Seq stream_first = 0;
  Time stream_time = 0;

  // The run's last block of the log, and its tag. No other log has that, not even a copy that went on differently.
  Seq last_block = 0;
  std::string tag;

  std::vector<Place> nameless;     // Those that have rows.
  std::vector<std::string> types;  // As JSON. Names refer to them by number.
  std::vector<Place> pages;        // The first place of each.
  std::vector<Seq> runs;           // Only in a summary: the first record of each.
};

std::string tag_of(const Block& block);

// A run that is being made.
class RunRows {
 public:
  void reserve(size_t bytes);
  void add(const Row& row);
  size_t bytes() const { return bytes_.size() + (rows_.size() * sizeof(Kept)); }

  // After the last add(), and before for_each().
  void sort();
  void for_each(const Places& places, FunctionRef<void(const Row&)> visit) const;
  void for_all(FunctionRef<void(const Row&)> visit) const;

  Result<void> write(Blocks& index, const Seal& seal);

  RunHeader header;

 private:
  struct Kept {
    Place place;
    Time time;
    uint32_t number;  // Of the record in the run, from 1.
    uint32_t size;
    size_t offset;
  };

  Row row(const Kept& kept) const;

  std::vector<Kept> rows_;
  std::string bytes_;
};

// The bytes of a row that stands for the same record's row at another place.
std::string pointer_to(Place place);

// The bytes of a row whose record is read from the log, from the stream that starts with record `stream_first`.
std::string pointer_to_log(Seq segment, Seq stream_first);

class RunReader {
 public:
  explicit RunReader(const LogStorage& storage) : storage_(storage) {}

  // Of the segment's runs, as far as they go. The last is checked against the log.
  std::vector<RunHeader> headers(Seq segment, Seq end) const;

  std::optional<RunHeader> summary(Seq segment, Seq end) const;
  RunHeader header_of(const RunHeader& summary, size_t number) const;

  // The first run, which has the snapshot, and those that may have rows at these single places.
  std::vector<size_t> runs_with(const RunHeader& summary, std::span<const Places> places);

  RunRows summarize(const std::vector<RunHeader>& runs);

  // The bytes of rows of records, by their numbers. This is the only way to read those.
  using RecordRows = std::map<Seq, std::pair<Time, std::string>>;
  void decode(const RunHeader& run, RecordRows rows, FunctionRef<void(StoredRecord&&)> visit);

  // A row lasts only for its visit, which must not use this reader.
  void for_all(const RunHeader& run, FunctionRef<void(const Row&)> visit);
  void for_each(const RunHeader& run, const Places& places, FunctionRef<void(const Row&)> visit);

 private:
  std::optional<RunHeader> header_at(const BlockKey& key, Seq first_seq) const;
  void check_against_log(Seq segment, const RunHeader& run) const;
  std::string_view page(const RunHeader& run, size_t number);

  const LogStorage& storage_;
  Decompressor decompressor_;
  std::string page_;
};

}  // namespace reckon
