#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "replay/history/history.h"
#include "store/data_directory.h"
#include "store/index/indexer.h"
#include "store/io/files.h"
#include "store/verify.h"
#include "tests/replay/history_check.h"
#include "tests/replay/story.h"
#include "tests/support/recording.h"
#include "tests/support/temporary_directory.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

using testing::HasSubstr;

const LogOptions kSlicedSegments{{0, 0}, Threading::kInline, 6000, 3};
constexpr size_t kSmallRuns = 8000;

MemoryBlocks& in_memory(const std::shared_ptr<Blocks>& blocks) { return static_cast<MemoryBlocks&>(*blocks); }
LogReader opened(const LogStorage& storage) { return LogReader::open(storage).value(); }

LogStorage indexed(const std::vector<Record>& records, const LogOptions& options = kSlicedSegments) {
  LogStorage storage = log_of(records, options).storage();
  storage.index = std::make_shared<MemoryBlocks>();
  EXPECT_TRUE(Indexer(kSmallRuns).update(storage));
  return storage;
}

LogStorage with_index(LogStorage storage, const MemoryBlocks& index) {
  storage.index = std::make_shared<MemoryBlocks>(index);
  return storage;
}

size_t bytes_in(const std::shared_ptr<Blocks>& blocks) {
  size_t bytes = 0;
  for (const auto& [key, block] : in_memory(blocks).all) bytes += block.size();
  return bytes;
}

class CountedBlocks : public MemoryBlocks {
 public:
  explicit CountedBlocks(const MemoryBlocks& blocks) : MemoryBlocks(blocks) {}
  Result<std::optional<Block>> next(const BlockKey& from) override {
    record_blocks += from.part == BlockPart::kRecords ? 1 : 0;
    return MemoryBlocks::next(from);
  }
  size_t record_blocks = 0;
};

TEST(Index, EveryAnswerIsThatOfAPlainFold) {
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    const LogStorage storage = indexed(eventful_story(50, seed));
    ASSERT_GT(opened(storage).segments().size(), 3);
    EXPECT_EQ(difference_from_fold(opened(storage)), "") << "seed " << seed;
    EXPECT_EQ(difference_from_fold(opened(with_index(storage, {})), 3), "") << "seed " << seed;
    EXPECT_FALSE(verify(opened(storage)).index_damage);
  }
}

TEST(Index, SparesAQueryTheLogsRecords) {
  LogStorage storage = indexed(eventful_story(50));
  const auto counted = std::make_shared<CountedBlocks>(in_memory(storage.blocks));
  storage.blocks = counted;
  const LogReader log = opened(storage);
  History history(log);
  EXPECT_GT(history.versions({kWidget, "a", "w1"}, 0, UINT64_MAX)->size(), 5);
  const auto in_newest = std::distance(counted->all.lower_bound({log.segments().back().first_seq}), counted->all.end());
  const size_t most = log.segments().size() + in_newest;
  EXPECT_LE(counted->record_blocks, most) << "one for each segment, and the last stream";
  EXPECT_GT(counted->all.size(), 3 * most);
}

TEST(Index, FollowsALogThatGrowsAndIsTrimmed) {
  const std::vector<Record> records = eventful_story(60);
  LogStorage storage = with_index(memory_log(), {});
  Indexer indexer(kSmallRuns);
  std::vector<Record> so_far;
  for (const Record& record : records) {
    if (record.as<TurnBegan>() != nullptr && record.seq % 17 == 0) {
      write_records(so_far, storage, {{20 * kMinute, 0}});
      ASSERT_EQ(difference_from_fold(opened(storage), 7), "") << "before record " << record.seq;
      EXPECT_TRUE(indexer.update(storage));
    }
    so_far.push_back(record);
  }
  const Seq first = opened(storage).segments().front().first_seq;
  EXPECT_GT(first, 1);
  EXPECT_EQ(in_memory(storage.index).all.begin()->first.segment, first);
  EXPECT_FALSE(verify(opened(storage)).index_damage);
}

TEST(Index, LeavesANearlyFullDiskToTheLog) {
  LogStorage storage = with_index(log_of(eventful_story(12), kSlicedSegments).storage(), {});
  uint64_t free_bytes = uint64_t{20} << 20;
  storage.free_bytes = [&] { return free_bytes; };
  Indexer indexer;
  EXPECT_TRUE(indexer.update(storage));
  EXPECT_TRUE(in_memory(storage.index).all.empty());
  free_bytes *= 2;
  EXPECT_TRUE(indexer.update(storage));
  EXPECT_EQ(in_memory(storage.index).all.begin()->first.segment, 1);
}

TEST(Index, OfAnOldLogTakesOnlySpareRoomNewestFirst) {
  const LogStorage storage = with_index(log_of(eventful_story(50), kSlicedSegments).storage(), {});
  const std::vector<Segment> segments = opened(storage).segments();
  Indexer indexer;
  indexer.start_over(segments[segments.size() - 2].bytes * 3 / 2);
  EXPECT_TRUE(indexer.update(storage));
  EXPECT_EQ(in_memory(storage.index).all.begin()->first.segment, segments[segments.size() - 2].first_seq);
  EXPECT_EQ(difference_from_fold(opened(storage), 5), "");
}

TEST(Index, DoesNotRepeatALargeValue) {
  const auto noise = [](unsigned seed) {
    std::minstd_rand dice(seed);
    std::string text(100'000, ' ');
    for (char& letter : text) letter = static_cast<char>('a' + (dice() % 26));
    return text;
  };
  Story story(kWeb);
  for (unsigned copy = 0; copy < 200; ++copy) {
    const Value object = yaml(kWeb).with("/metadata/namespace", std::to_string(copy)).with("/data", noise(1));
    story.after(kSecond).record(ObjectSeen{Key::of(object), {}, Origin::kWatch, object});
    story.set("flipper", "/data", noise(2 + (copy % 2)));
  }
  LogStorage storage = with_index(story.log({{0, 0}, Threading::kInline, 6000}).storage(), {});
  ASSERT_GT(opened(storage).segments().size(), 1);
  EXPECT_TRUE(Indexer().update(storage));
  for (const auto& blocks : {storage.blocks, storage.index})
    EXPECT_LT(bytes_in(blocks), 4'000'000) << "a tenth of the 400 copies";
  EXPECT_FALSE(verify(opened(storage)).index_damage);
  EXPECT_EQ(History(opened(storage)).object(story.key, story.last_seq())["data"].str(), noise(3));
}

// One turn that lists 2,100 objects of 1,000 bytes, and then a change to the first in each turn.
Story long_list() {
  std::minstd_rand dice(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  Story story(kWeb);
  story.after(kSecond);
  for (int i = 0; i < 2100; ++i) {
    std::string noise(1000, ' ');
    for (char& letter : noise) letter = static_cast<char>('a' + (dice() % 26));
    const Value object = yaml(kWeb).with("/metadata/name", std::to_string(i)).with("/data", noise);
    story.record(ObjectSeen{Key::of(object), {}, Origin::kList, object});
  }
  for (int i = 0; i < 100; ++i) story.after(kSecond).set("scaler", "/spec/replicas", i);
  return story;
}

TEST(Index, ReadsALongListFromTheLogAndDoesNotCopyIt) {
  const Story story = long_list();
  LogStorage storage = with_index(story.log({{0, 0}, Threading::kInline}).storage(), {});
  EXPECT_EQ(opened(storage).segments().size(), 1) << "a snapshot would only repeat the list";
  ASSERT_GT(bytes_in(storage.blocks), 1'100'000);
  EXPECT_TRUE(Indexer().update(storage));
  EXPECT_LT(bytes_in(storage.index), bytes_in(storage.blocks) / 10);
  EXPECT_FALSE(verify(opened(storage)).index_damage);

  LogCursor fold = opened(storage).read_from(0).value();
  while (fold.next().value() != nullptr) {
  }
  for (const char* name : {"0", "1000", "2099"}) {
    const Key key(story.key.type(), story.key.ns(), name);
    ASSERT_TRUE(fold.state().objects().object(key));
    EXPECT_EQ(History(opened(storage)).object(key, story.last_seq()), fold.state().objects().object(key));
  }
}

TEST(Index, VerifiesSegmentsInWhichNamesComeLate) {
  Story story(kWeb);
  for (int number = 0; number < 600; ++number) {
    const Value object = yaml(kWeb).with("/metadata/name", std::to_string(number));
    story.after(kSecond).record(ObjectSeen{Key::of(object), {}, Origin::kWatch, object});
  }
  const LogStorage storage = with_index(story.log(kSlicedSegments).storage(), {});
  EXPECT_TRUE(Indexer(500).update(storage));
  EXPECT_FALSE(verify(opened(storage)).index_damage);
}

TEST(Index, FindsNamesAndTypesBeyondADamagedSegment) {
  const LogStorage storage = with_index(log_of(eventful_story(50), kSlicedSegments).storage(), {});
  const Seq newest = opened(storage).segments().back().first_seq;
  in_memory(storage.blocks).all.at({newest, BlockPart::kSnapshot, 0})[30] ^= 1;
  const LogReader log = opened(storage);
  std::vector<Key> keys;
  EXPECT_FALSE(History(log).for_each_key("w1", [&](const Key& key) { return keys.push_back(key), true; }));
  EXPECT_THAT(keys, testing::Contains(Key(kWidget, "a", "w1")));
}

TEST(Index, GoesOnAfterACrashAtAnyBlock) {
  const LogStorage whole = indexed(eventful_story(12));
  MemoryBlocks survivors;
  for (const auto& [key, bytes] : in_memory(whole.index).all) {
    survivors.all[key] = bytes;
    const LogStorage crashed = with_index(whole, survivors);
    ASSERT_EQ(difference_from_fold(opened(crashed), 5), "") << "run " << key.segment;
    EXPECT_TRUE(Indexer(kSmallRuns).update(crashed));
    ASSERT_EQ(in_memory(crashed.index).all.size(), in_memory(whole.index).all.size());
    ASSERT_FALSE(verify(opened(crashed)).index_damage);
  }
}

TEST(Index, DamageIsPassedOverAndRepaired) {
  const LogStorage whole = indexed(eventful_story(12));
  for (const auto& [key, bytes] : in_memory(whole.index).all) {
    const LogStorage damaged = with_index(whole, in_memory(whole.index));
    in_memory(damaged.index).all[key][bytes.size() / 2] ^= 1;
    ASSERT_EQ(difference_from_fold(opened(damaged), 5, true), "") << "run " << key.segment;
    const Verification found = verify(opened(damaged));
    ASSERT_TRUE(found.index_damage && !found.damage);
    EXPECT_TRUE(Indexer(kSmallRuns).update(damaged));
    ASSERT_EQ(difference_from_fold(opened(damaged), 5), "");
    ASSERT_FALSE(verify(opened(damaged)).index_damage);
  }
}

TEST(Index, OfALogThatWentOnDifferentlyIsNotBelieved) {
  const LogStorage lost = indexed(eventful_story(20, 1), {});
  LogStorage restored{std::make_shared<MemoryBlocks>(), lost.seal};
  write_records(eventful_story(30, 2), restored);
  restored.index = lost.index;
  EXPECT_THAT(difference_from_fold(opened(restored), 3), HasSubstr("the index of another log"));
  EXPECT_EQ(difference_from_fold(opened(restored), 3, true), "");
  EXPECT_TRUE(Indexer().update(restored));
  EXPECT_EQ(difference_from_fold(opened(restored), 3), "");
}

TEST(Index, ServesStoredLogsOfEveryFormat) {
  for (const std::string format : {"format-1", "format-2"}) {
    const std::string folder = "tests/fixtures/" + format;
    const LogStorage stored = open_data_directory(folder + "/data", folder + "/key", Access::kRead).value();
    EXPECT_EQ(difference_from_fold(opened(stored), 3), "") << format;
    const LogStorage storage = with_index(stored, {});
    EXPECT_TRUE(Indexer(kSmallRuns).update(storage));
    EXPECT_EQ(difference_from_fold(opened(storage), 3), "") << format;
  }
}

TEST(Index, OnTheDiskShowsNothingInClear) {
  const TemporaryDirectory root;
  const LogStorage writing = open_data_directory(root / "data", root / "key", Access::kWrite).value();
  write_records(eventful_story(30), writing, kSlicedSegments);
  writing.index_upkeep->finish();
  const LogStorage storage = open_data_directory(root / "data", root / "key", Access::kRead).value();
  ASSERT_TRUE(storage.index->next({}).value());
  EXPECT_EQ(difference_from_fold(opened(storage), 3), "");
  for (const auto& file : std::filesystem::directory_iterator(root / "data/index")) {
    for (const char* word : {"Widget", "resourceVersion"})
      EXPECT_EQ(read_file(file.path()).value().find(word), std::string::npos) << word << " in " << file.path();
  }
}

}  // namespace
}  // namespace reckon
