#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/engine/recorder.h"
#include "store/committer.h"
#include "store/compression.h"
#include "store/entry_codec.h"
#include "store/segment.h"
#include "store/snapshot_writer.h"

namespace reckon {

// Whole segments are dropped, oldest first, and never the newest; sooner if the disk is nearly full.
// The index counts too, as do logs that were set aside, which go before any segment. 0 means no limit.
struct Retention {
  Duration age = 7 * kDay;
  uint64_t bytes = uint64_t{1} << 30;
};

// "48h", "500MB", "7d,1GiB" or "forever". A limit that is not named keeps its default.
Result<Retention> parse_retention(std::string_view text);

struct LogOptions {
  Retention retention;
  Threading threading = Threading::kBackground;
  uint64_t smallest_segment = uint64_t{1} << 20;  // In bytes of records, for each 700 objects.
  size_t smallest_slice = 256;                    // Of a snapshot, in objects.
  IndexUpkeep::Warn index_failed = {};
};

// The append-only record of everything that the engine has seen and decided.
//
// Guarantees: record numbers have no gaps, and a crash loses only records after durable().
// After an error nothing more is stored: open the log again.
// Threads: one appender.
class LogWriter : public Journal {
 public:
  struct Opened {
    std::unique_ptr<LogWriter> writer;
    State state;  // The fold of what the log already holds.
  };

  // Writes nothing until the first append.
  static Result<Opened> open(LogStorage storage, const LogOptions& options);

  // The first record after opening must begin a turn. Each such record may write a slice of the next
  // snapshot, and the next segment starts with the one that completes it.
  void append(const Record& record, const State& before) override;

  // Starts making all appended records durable. Call it when an effect waits, unless syncing(), in which case call it
  // when that ends, so that turns share a sync; and within a second of any append.
  void flush();

  // flush(), and waits for it.
  Result<void> sync();

  // See Threading::kStepped.
  bool step_disk() { return committer_.step(); }

  Seq appended() const { return appended_; }
  Seq durable() const { return committer_.durable(); }
  bool syncing() const { return committer_.busy(); }
  Result<void> status() const { return committer_.status(); }

  // Called when durable() or status() may have changed, from any thread. It must not use this object.
  void on_progress(std::function<void()> signal) { committer_.on_progress(std::move(signal)); }

  // Of the sealed blocks that retention keeps, and of their index as it was when the segment began.
  uint64_t bytes() const;

  // For a cut or masked copy of another log: starts a segment here, with this state as its snapshot.
  void start_segment(const State& state, Time now);

 private:
  LogWriter(LogStorage storage, const LogOptions& options, Seq last_seq);

  bool segment_is_full(const State& state, Time now) const;
  bool must_make_room(Time now);
  uint64_t shortfall() const;
  void prepare_segment(const State& state, Time now);
  void start_afresh();
  void apply_retention(Time now);
  void drop_set_aside_logs(Time now);
  void finish_block();
  void put(BlockPart part, uint64_t index, std::string_view plain);

  Seal seal_;
  std::function<uint64_t()> free_bytes_;
  std::shared_ptr<IndexUpkeep> index_;
  uint64_t index_bytes_ = 0;
  Time room_checked_at_ = 0;
  std::vector<SetAsideLog> set_aside_;
  LogOptions options_;
  Committer committer_;
  std::vector<Segment> segments_;
  Seq appended_;
  Seq flushed_;

  EntryEncoder encoder_;
  Compressor compressor_;
  std::string entries_;  // Of the block being filled.
  Seq block_first_ = 0;
  uint8_t block_flags_ = kNewStream | kNewValueTable;
  Seq stream_first_ = 0;

  std::optional<SnapshotWriter> snapshot_;
  Time snapshot_began_ = 0;
};

}  // namespace reckon
