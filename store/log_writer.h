#pragma once

#include <memory>
#include <vector>

#include "core/engine/recorder.h"
#include "store/committer.h"
#include "store/compression.h"
#include "store/entry_codec.h"
#include "store/segment.h"

namespace reckon {

// Whole segments are dropped, oldest first, and never the newest; sooner if the disk is nearly full.
// Logs that were set aside count too, and go before any segment. 0 means no limit.
struct Retention {
  Duration age = 7 * kDay;
  uint64_t bytes = uint64_t{1} << 30;
};

// "48h", "500MB", "7d,1GiB" or "forever". A limit that is not named keeps its default.
Result<Retention> parse_retention(std::string_view text);

struct LogOptions {
  Retention retention;
  Threading threading = Threading::kBackground;
  uint64_t smallest_segment = uint64_t{1} << 20;  // In bytes of records.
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

  // The first record after opening must begin a turn. A segment can start only at such a record.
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

  // Of the sealed blocks that retention keeps.
  uint64_t bytes() const;

  // For a cut or masked copy of another log: starts a segment here, with this state as its snapshot.
  void start_segment(const State& state, Time now);

 private:
  LogWriter(LogStorage storage, const LogOptions& options, Seq last_seq);

  bool segment_is_full(Time now) const;
  bool must_make_room(Time now);
  uint64_t shortfall() const;
  void note_subjects(const Record& record);
  void write_snapshot(const State& state);
  void apply_retention(Time now);
  void drop_set_aside_logs(Time now);
  void finish_block(BlockPart part, uint64_t index);
  void put(BlockPart part, uint64_t index, std::string_view plain);

  Seal seal_;
  std::function<uint64_t()> free_bytes_;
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

  std::vector<uint32_t> subjects_;  // For the index; sorted and distinct up to `distinct_subjects_`.
  size_t distinct_subjects_ = 0;
};

}  // namespace reckon
