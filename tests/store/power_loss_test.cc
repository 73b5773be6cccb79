// The simulator's disk loses only a tail of what was not synced. These tests hold RocksDB to that, on files in which
// any of the unsynced pages are missing or garbled.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>

#include "reckon/function_ref.h"
#include "store/blocks.h"
#include "store/io/files.h"
#include "tests/support/random_value.h"
#include "tests/support/temporary_directory.h"

namespace reckon {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPage = 4096;
constexpr size_t kBlocks = 48;

class PowerLoss : public ::testing::Test {
 protected:
  static BlockKey key(size_t index) { return {1, BlockPart::kRecords, index}; }

  static fs::path journal_in(const std::string& folder) {
    fs::path newest;
    for (const auto& file : fs::directory_iterator(folder)) {
      if (file.path().extension() == ".log") newest = std::max(newest, file.path());
    }
    return newest;
  }

  static std::vector<std::string> contents(Blocks& blocks) {
    std::vector<std::string> found;
    while (const std::optional<Block> block = blocks.next(key(found.size())).value()) {
      EXPECT_EQ(block->key.index, found.size()) << "a block survived one that was put before it";
      if (block->key.index != found.size()) break;
      found.push_back(block->bytes);
    }
    return found;
  }

  // Leaves the files as they are before the last sync.
  void write(FunctionRef<size_t()> size) {
    const auto blocks = open_rocksdb_blocks(root / "live", Access::kWrite).value();
    for (size_t i = 0; i < kBlocks; ++i) {
      ASSERT_TRUE(blocks->put(key(i), written.emplace_back(size(), static_cast<char>('A' + i))));
      if (i + 1 != synced) continue;
      ASSERT_TRUE(blocks->sync());
      synced_bytes = fs::file_size(journal_in(root / "live"));
    }
    fs::copy(root / "live", root / "whole");
    journal = read_file(journal_in(root / "whole")).value();
  }

  // Returns how many blocks survive.
  size_t recover_from(const std::string& torn) {
    fs::remove_all(root / "torn");
    fs::copy(root / "whole", root / "torn");
    std::ofstream(journal_in(root / "torn"), std::ios::binary) << torn;
    std::vector<std::string> found = contents(*open_rocksdb_blocks(root / "torn", Access::kRead).value());
    const size_t survivors = found.size();
    EXPECT_GE(survivors, synced);
    EXPECT_TRUE(std::ranges::equal(found, std::span(written).first(survivors)));

    // What is written next must outlive a second crash, and bring nothing back.
    const auto blocks = open_rocksdb_blocks(root / "torn", Access::kWrite).value();
    EXPECT_TRUE(blocks->put(key(survivors), found.emplace_back("later")) && blocks->sync());
    EXPECT_TRUE(contents(*open_rocksdb_blocks(root / "torn", Access::kRead).value()) == found);
    return survivors;
  }

  TemporaryDirectory root;
  std::vector<std::string> written;
  std::string journal;
  size_t synced = 8;
  size_t synced_bytes = 0;
};

TEST_F(PowerLoss, TornPagesCostOnlyATailOfTheUnsyncedBlocks) {
  RandomValues random(11);
  write([&] { return 1 + random.below(6000); });
  for (int round = 0; round < 40; ++round) {
    SCOPED_TRACE(round);
    std::string torn = journal;
    for (uint64_t pages = 1 + random.below(3); pages > 0; --pages) {
      const size_t page = (synced_bytes + random.below(journal.size() - synced_bytes)) / kPage * kPage;
      const bool garbled = random.below(2) == 0;
      for (size_t at = std::max(page, synced_bytes); at < std::min(page + kPage, torn.size()); ++at)
        torn[at] = garbled ? static_cast<char>(random.below(256)) : '\0';
    }
    if (random.below(2) == 0) torn.resize(synced_bytes + random.below(journal.size() - synced_bytes));
    EXPECT_LT(recover_from(torn), written.size());
  }
}

// RocksDB takes zeros in place of a record for padding, and reads on from its next 32 KiB boundary.
TEST_F(PowerLoss, AMissingPageThatHeldWholeRecordsLeavesNoHole) {
  constexpr size_t kFraming = 40;
  synced = 0;
  write([] { return kPage - kFraming; });
  ASSERT_EQ(journal.size(), written.size() * kPage);
  EXPECT_EQ(recover_from(journal), written.size());
  for (size_t page = 0; page < 18; ++page) {
    SCOPED_TRACE(page);
    EXPECT_EQ(recover_from(std::string(journal).replace(page * kPage, kPage, kPage, '\0')), page);
  }
}

}  // namespace
}  // namespace reckon
