#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/wal_filter.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "store/blocks.h"

namespace reckon {
namespace {

constexpr int kMostOpenAttempts = 20;

// RocksDB's own log would grow beside ours and say nothing that a status does not.
class SilentLogger : public rocksdb::Logger {
 public:
  using rocksdb::Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

bool starts_with_zeros(const std::string& journal) {
  std::array<char, 7> header{};
  return std::ifstream(journal, std::ios::binary).read(header.data(), header.size()) && header == decltype(header){};
}

// After a power loss, a page of the journal may be zeros while later ones are whole. RocksDB can take the zeros for
// padding and read on, which would leave a hole in the log.
class StopAtGap : public rocksdb::WalFilter {
 public:
  const char* Name() const override { return "StopAtGap"; }

  WalProcessingOption LogRecordFound(unsigned long long /*log_number*/, const std::string& file_name,
                                     const rocksdb::WriteBatch& batch, rocksdb::WriteBatch* /*replacement*/,
                                     bool* /*replaced*/) override {
    uint64_t sequence = 0;  // A batch starts with it.
    std::memcpy(&sequence, batch.Data().data(), sizeof sequence);
    if (expected_ ? sequence > *expected_ : starts_with_zeros(file_name)) return WalProcessingOption::kStopReplay;
    expected_ = sequence + batch.Count();
    return WalProcessingOption::kContinueProcessing;
  }

 private:
  std::optional<uint64_t> expected_;
};

// All that decides what is on the disk, as RocksDB 7.8 has it. Later releases have other defaults, and 7.8 takes their
// tables for damaged ones.
void pin_format(rocksdb::Options& options, rocksdb::BlockBasedTableOptions& table) {
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  table.index_type = rocksdb::BlockBasedTableOptions::kBinarySearch;
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinarySearch;
  options.compression = rocksdb::kNoCompression;
  options.bottommost_compression = rocksdb::kNoCompression;
  options.enable_blob_files = false;
  options.wal_compression = rocksdb::kNoCompression;
  options.recycle_log_file_num = 0;
  options.write_dbid_to_manifest = false;
  options.track_and_verify_wals_in_manifest = false;
  options.num_levels = 7;
}

// Keys only grow and blocks are already compressed, so files never overlap and compaction only moves them.
rocksdb::Options options_for(Access access, Lookups lookups) {
  rocksdb::Options options;
  options.create_if_missing = access == Access::kWrite;
  options.paranoid_checks = true;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  options.compaction_style = rocksdb::kCompactionStyleLevel;
  options.level_compaction_dynamic_level_bytes = false;
  options.ttl = 0;  // Or old files would be rewritten, and segments merged.
  options.periodic_compaction_seconds = 0;
  options.write_buffer_size = size_t{2} << 20;
  options.arena_block_size = size_t{64} << 10;     // Small enough for the allocator to use again.
  options.level0_file_num_compaction_trigger = 1;  // Only files below level 0 can be dropped whole.
  options.max_bytes_for_level_base = uint64_t{1} << 40;
  options.max_manifest_file_size = uint64_t{1} << 20;
  options.allow_fallocate = false;
  options.info_log = std::make_shared<SilentLogger>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.skip_stats_update_on_db_open = true;
  options.advise_random_on_open = false;
  options.max_file_opening_threads = 1;
  options.max_open_files =
      access == Access::kWrite ? 32 : -1;  // A reader holds every file, so retention cannot take one.
  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = true;
  table.block_size = size_t{lookups == Lookups::kMany ? 2U : 32U} << 10;
  pin_format(options, table);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

Result<void> checked(const rocksdb::Status& status) {
  if (status.ok()) return {};
  if (status.IsNoSpace()) return fail("the disk is full", ErrorCode::kNoSpace);
  return fail("RocksDB: " + status.ToString(), status.IsCorruption() ? ErrorCode::kCorrupt : ErrorCode::kFailed);
}

// `Database` is a parameter so that only the branch for this RocksDB is compiled: 11 takes no plain pointer.
template <typename Database>
rocksdb::Status open_into(std::unique_ptr<Database>& db, const rocksdb::Options& options, const std::string& path,
                          Access access) {
  const auto open = [&](auto* target) {
    if (access == Access::kWrite) return Database::Open(options, path, target);
    // The plain call first opens every file in another way, in case the database is fully compacted.
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    rocksdb::Status status =
        Database::OpenForReadOnly(options, path, {{rocksdb::kDefaultColumnFamilyName, options}}, &handles, target);
    for (rocksdb::ColumnFamilyHandle* handle : handles) (*target)->DestroyColumnFamilyHandle(handle);
    return status;
  };
  if constexpr (requires { Database::Open(options, path, &db); }) {
    return open(&db);
  } else {
    Database* opened = nullptr;
    rocksdb::Status status = open(&opened);
    db.reset(opened);
    return status;
  }
}

class RocksDbBlocks : public Blocks {
 public:
  Result<void> open(rocksdb::Options options, const std::string& path, Access access) {
    options.wal_filter = &stop_at_gap_;
    return checked(open_into(db_, options, path, access));
  }

  Result<std::optional<Block>> next(const BlockKey& from) override {
    if (!iterator_) iterator_.reset(db_->NewIterator({}));
    const std::string target = from.bytes();
    const auto is_behind = [&] { return iterator_->Valid() && iterator_->key().compare(target) < 0; };
    // Records are read in order. Anywhere else, a step would read a block for nothing.
    const bool may_step = from.part == BlockPart::kRecords && is_behind();
    if (may_step) iterator_->Next();
    if (!may_step || is_behind()) iterator_->Seek(target);
    RECKON_TRY(checked(iterator_->status()));
    if (!iterator_->Valid()) return std::nullopt;
    const std::optional<BlockKey> key = BlockKey::from_bytes(iterator_->key().ToStringView());
    if (!key) return fail("the database holds a key that is not a block's", ErrorCode::kCorrupt);
    return Block{*key, iterator_->value().ToString()};
  }

  Result<void> put(const BlockKey& key, std::string_view bytes) override {
    iterator_.reset();  // It would pin old files, and miss this block.
    return checked(db_->Put({}, key.bytes(), {bytes.data(), bytes.size()}));
  }

  Result<void> sync() override { return checked(db_->SyncWAL()); }
  Result<void> cut() override { return checked(db_->Flush({})); }

  // A range tombstone would overlap every file and have them all rewritten.
  Result<void> trim(uint64_t first_kept) override {
    const std::string bytes = BlockKey{first_kept}.bytes();
    const rocksdb::Slice end(bytes);
    return checked(rocksdb::DeleteFilesInRange(db_.get(), db_->DefaultColumnFamily(), nullptr, &end, false));
  }

 private:
  StopAtGap stop_at_gap_;
  std::unique_ptr<rocksdb::DB> db_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

// A reader first looks as strictly as a writer, so that both end the journal at the same damage. If a table is damaged
// too, it still gets as far as that.
Result<std::shared_ptr<Blocks>> open_once(const std::string& path, Access access, Lookups lookups) {
  rocksdb::Options options = options_for(access, lookups);
  auto blocks = std::make_shared<RocksDbBlocks>();
  Result<void> opened = blocks->open(options, path, access);
  if (!opened && access == Access::kRead) {
    options.paranoid_checks = false;
    blocks = std::make_shared<RocksDbBlocks>();
    opened = blocks->open(options, path, access);
  }
  RECKON_TRY(opened);
  return blocks;
}

std::vector<std::string> files_in(const std::string& path) {
  std::vector<std::string> names;
  if (rocksdb::Env::Default()->GetChildren(path, &names).ok()) std::ranges::sort(names);
  return names;
}

void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Result<std::shared_ptr<Blocks>> open_rocksdb_blocks(const std::string& path, Access access, Lookups lookups) {
  if (access == Access::kRead) allow_many_files();
  for (int attempt = 0; attempt < kMostOpenAttempts; ++attempt) {
    const std::vector<std::string> before = files_in(path);
    Result<std::shared_ptr<Blocks>> blocks = open_once(path, access, lookups);
    // A writer that replaced a file meanwhile may have hidden blocks from us.
    if (access == Access::kWrite || files_in(path) == before) return blocks;
  }
  return fail("its files keep changing while they are being opened", "try again");
}

}  // namespace reckon
