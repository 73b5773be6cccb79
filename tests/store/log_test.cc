#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "store/data_directory.h"
#include "store/io/files.h"
#include "store/verify.h"
#include "tests/support/random_value.h"
#include "tests/support/recording.h"
#include "tests/support/temporary_directory.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using ::testing::HasSubstr;

const LogOptions kSmallSegments{{0, 0}, Threading::kInline, 1};

std::vector<SnapshotItem> items_of(const State& state) {
  std::vector<SnapshotItem> items;
  state.snapshot([&](const SnapshotItem& item) { items.push_back(item); });
  return items;
}

MemoryBlocks& blocks_of(const LogStorage& storage) { return static_cast<MemoryBlocks&>(*storage.blocks); }

TEST(ValueCodec, DeltasRoundTrip) {
  RandomValues random(7);
  ValueEncoder encoder;
  ValueDecoder decoder;
  Value before;
  for (int i = 0; i < 2000; ++i) {
    const Value after = i % 20 == 0 ? random.object() : random.mutated(before);
    std::string delta;
    encoder.append_delta(before, after, delta);
    decoder.add(std::exchange(encoder.additions(), {}));
    ASSERT_EQ(decoder.apply_delta(before, delta), after) << "step " << i;
    before = after;
  }
}

TEST(ValueCodec, RefusesATableThatExpandsWithoutBound) {
  std::string bomb(1, '\0');
  for (int i = 0; i < 40; ++i) bomb += "\x06\x02\x01\x01";  // Twice the entry before.
  EXPECT_THROW(ValueDecoder().add(bomb), Malformed);
}

TEST(Log, ReadsBackEveryRecordFromEverySegment) {
  const std::vector<Record> records = eventful_story(40);
  const LogReader log = log_of(records, kSmallSegments);
  ASSERT_GT(log.segments().size(), 5);
  for (size_t segment = 0; segment < log.segments().size(); segment += 3) {
    const std::vector<Record> tail(records.begin() + static_cast<ptrdiff_t>(log.segments()[segment].first_seq) - 1,
                                   records.end());
    EXPECT_TRUE(read_records(log.storage(), segment).value() == tail) << "from segment " << segment;
  }
}

TEST(Log, SnapshotsAreUnderAThirdOfASegmentUnlessRetentionNeedsShorterOnes) {
  const std::vector<Record> records = eventful_story(40);
  const LogReader roomy = log_of(records, kSmallSegments);
  const LogReader tight = log_of(records, {{0, 8 * roomy.segments().back().snapshot_bytes}, Threading::kInline, 1});
  ASSERT_GT(roomy.segments().size(), 1);
  for (const Segment& segment : std::span(roomy.segments()).first(roomy.segments().size() - 1)) {
    EXPECT_GT(segment.bytes, 3 * segment.snapshot_bytes);
  }
  const Segment& last_whole = tight.segments().at(tight.segments().size() - 2);
  EXPECT_GT(last_whole.bytes, 2 * last_whole.snapshot_bytes);
  EXPECT_LT(last_whole.bytes, 3 * last_whole.snapshot_bytes);
}

TEST(Log, AFoldFromAnySnapshotEqualsTheFoldFromTheStart) {
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    const LogReader log = log_of(eventful_story(25, seed), kSmallSegments);
    LogCursor whole = log.read_from(0).value();
    std::optional<LogCursor> recent;
    while (const Record* record = whole.next().value()) {
      if (recent) recent->next().value();
      const size_t segment = log.segment_at_seq(record->seq);
      if (log.segments()[segment].first_seq != record->seq) continue;
      ASSERT_TRUE(!recent || items_of(recent->state()) == items_of(whole.state()))
          << "seed " << seed << " record " << record->seq;
      recent = log.read_from(segment).value();
      recent->next().value();
      ASSERT_TRUE(items_of(recent->state()) == items_of(whole.state())) << "seed " << seed << " record " << record->seq;
    }
  }
}

TEST(Log, ASnapshotInSlicesIsThatOfTheStateAtItsEnd) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    const std::vector<Record> records = eventful_story(80, seed);
    const LogReader whole = log_of(records, kSmallSegments);
    const LogReader sliced = log_of(records, {{0, 0}, Threading::kInline, 1, 2});
    ASSERT_GT(sliced.segments().size(), 2);
    EXPECT_LT(sliced.segments().size(), whole.segments().size()) << "each takes several turns";
    const Verification verified = verify(sliced);
    EXPECT_FALSE(verified.damage) << verified.damage->message;
    EXPECT_EQ(verified.last_seq, records.size());
  }
}

TEST(Log, ASnapshotEndsEvenIfTheStateChangesFasterThanASlice) {
  const LogStorage storage = memory_log();
  auto [writer, state] = LogWriter::open(storage, {{0, 0}, Threading::kInline, 1, 1}).value();
  Recorder recorder(std::move(state), *writer);
  for (int turn = 0; turn < 1000; ++turn) {
    recorder.begin_turn(turn + 1);
    for (int i = 0; i < 6; ++i)
      recorder.commit(ObjectSeen{{kWidget, "a", std::to_string(i)}, {}, Origin::kWatch, Value::array({turn})});
    writer->flush();
  }
  const Verification verified = verify(LogReader::open(storage).value());
  EXPECT_GT(verified.segments, 2);
  EXPECT_FALSE(verified.damage);
}

TEST(Log, GoesOnAfterACrashAtAnyBlock) {
  const std::vector<Record> records = eventful_story(4);
  const LogStorage whole = log_of(records, kSmallSegments).storage();
  MemoryBlocks survivors;
  for (const auto& [key, bytes] : blocks_of(whole).all) {
    survivors.all[key] = bytes;
    const LogStorage crashed{std::make_shared<MemoryBlocks>(survivors), whole.seal};
    write_records(records, crashed, kSmallSegments);
    ASSERT_TRUE(read_records(crashed).value() == records) << "segment " << key.segment << " block " << key.index;
  }
}

TEST(Log, DamageIsNamedAndNeverMisread) {
  const std::vector<Record> records = eventful_story(4);
  const LogStorage whole = log_of(records, kSmallSegments).storage();
  for (const auto& [key, bytes] : blocks_of(whole).all) {
    if (key.part < BlockPart::kHeader || key == blocks_of(whole).all.rbegin()->first) continue;
    for (const bool missing : {false, true}) {
      const LogStorage damaged{std::make_shared<MemoryBlocks>(blocks_of(whole)), whole.seal};
      blocks_of(damaged).all[key][bytes.size() / 2] ^= 1;
      if (missing) blocks_of(damaged).all.erase(key);
      const Result<std::vector<Record>> read = read_records(damaged);
      ASSERT_FALSE(read);
      EXPECT_EQ(read.error().code, ErrorCode::kCorrupt);
      EXPECT_THAT(read.error().message, HasSubstr(fmt::format("record {}:", std::max(key.segment, key.index))));
    }
  }
}

TEST(Log, FindsSegmentsByTime) {
  const std::vector<Record> records = eventful_story(30);
  const LogReader log = log_of(records, kSmallSegments);
  for (const Record& record : records) {
    const size_t segment = log.segment_at_seq(record.seq);
    ASSERT_LE(log.segments()[log.segment_at_time(record.time)].start_time, record.time);
    ASSERT_GE(log.segment_at_time(record.time), segment);
  }
}

TEST(Retention, ByAgeKeepsTheWholeWindowAndLittleMore) {
  const std::vector<Record> records = eventful_story(60);
  const LogReader log = log_of(records, {{16 * kMinute, 0}});
  const Duration kept = records.back().time - read_records(log.storage()).value().front().time;
  EXPECT_GE(kept, 16 * kMinute);
  EXPECT_LE(kept, 24 * kMinute);
}

TEST(Retention, BySizeFreesTheDisk) {
  const TemporaryDirectory root;
  const LogStorage storage = open_data_directory(root / "data", root / "key", Access::kWrite).value();
  auto [writer, state] = LogWriter::open(storage, {{0, 400'000}}).value();
  Recorder recorder(std::move(state), *writer);
  for (int i = 0; i < 400; ++i) {
    recorder.begin_turn(i + 1);
    recorder.commit(
        ObjectSeen{{kWidget, "a", "w"}, {}, Origin::kWatch, Value::object({{"noise", random_bytes(10'000)}})});
    ASSERT_TRUE(writer->sync());
    // In step with the log: an index that catches up only at the end is counted too late.
    if (i % 5 == 4) storage.index_upkeep->finish();
  }
  uintmax_t on_disk = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(root / "data"))
    on_disk += file.is_regular_file() ? file.file_size() : 0;
  EXPECT_LT(on_disk, 600'000);

  const std::vector<Record> kept =
      read_records(open_data_directory(root / "data", root / "key", Access::kRead).value()).value();
  EXPECT_GT(kept.size(), 20) << "noise takes as much room in the index as in the log";
  EXPECT_EQ(kept.back().seq, writer->durable());
}

TEST(Retention, ParsesAgesAndSizes) {
  EXPECT_EQ(parse_retention("48h")->age, 48 * kHour);
  EXPECT_EQ(parse_retention("48h")->bytes, Retention().bytes);
  EXPECT_EQ(parse_retention("100MB")->bytes, 100'000'000);
  EXPECT_EQ(parse_retention("2d, 1.5Gi")->bytes, 1'610'612'736);
  EXPECT_EQ(parse_retention("100m")->age, 100 * kMinute);
  EXPECT_EQ(parse_retention("forever")->age, 0);
  for (const char* bad : {"100", "-1h", "0s", "1X", "nanG", "1h,"}) EXPECT_FALSE(parse_retention(bad)) << bad;
}

class DataDirectory : public ::testing::Test {
 protected:
  Result<LogStorage> open(Access access, std::string_view key = "key") {
    return open_data_directory(root / "data", root / key, access);
  }

  TemporaryDirectory root;
};

TEST_F(DataDirectory, CanBeReadWhileItIsWrittenButNotWrittenTwice) {
  const std::vector<Record> records = eventful_story(5);
  const LogStorage storage = open(Access::kWrite).value();
  write_records(records, storage, kSmallSegments);
  EXPECT_TRUE(read_records(open(Access::kRead).value()).value() == records);
  EXPECT_EQ(open(Access::kWrite).error().code, ErrorCode::kLocked);
}

// A table ends with its checksum's type, 40 bytes of offsets, its format's number and 8 magic bytes.
TEST_F(DataDirectory, TablesHaveTheFormatThatEveryReleaseReads) {
  write_records(eventful_story(5), open(Access::kWrite).value(), kSmallSegments);
  const auto formats_in = [](const std::string& folder) {
    std::set<std::string> formats;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() != ".sst") continue;
      const std::string table = read_file(file.path()).value();
      formats.insert(table.substr(table.size() - 53, 1) + table.substr(table.size() - 12));
    }
    return formats;
  };
  const std::set<std::string> stored = formats_in("tests/fixtures/format-1/data/log");
  ASSERT_EQ(stored.size(), 1);
  EXPECT_EQ(formats_in(root / "data/log"), stored);
}

TEST_F(DataDirectory, AWrongOrMissingKeyChangesNothing) {
  const std::vector<Record> records = eventful_story(2);
  write_records(records, open(Access::kWrite).value());
  ASSERT_TRUE(write_file(root / "other", "a different key of some length"));
  EXPECT_EQ(open(Access::kWrite, "other").error().code, ErrorCode::kWrongKey);
  EXPECT_EQ(open(Access::kWrite, "missing").error().code, ErrorCode::kWrongKey);
  EXPECT_FALSE(read_file(root / "missing"));
  EXPECT_TRUE(read_records(open(Access::kRead).value()).value() == records);
}

TEST_F(DataDirectory, RefusesAForeignFolderANewerFormatAndAKeyInside) {
  ASSERT_TRUE(make_directories(root / "data"));
  EXPECT_THAT(open(Access::kWrite, "data/key").error().message, HasSubstr("inside the data directory"));
  ASSERT_TRUE(write_file(root / "data/thesis.txt", "precious"));
  EXPECT_THAT(open(Access::kWrite).error().message, HasSubstr("it holds thesis.txt"));
  ASSERT_TRUE(write_file(root / "data/reckon.json", R"({"format": 99})"));
  EXPECT_EQ(open(Access::kWrite).error().code, ErrorCode::kNewerFormat);
  EXPECT_FALSE(std::filesystem::exists(root / "data/log"));
}

}  // namespace
}  // namespace reckon
