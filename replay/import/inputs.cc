#include "replay/import/inputs.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "store/data_directory.h"
#include "store/files.h"

namespace reckon {
namespace {

namespace fs = std::filesystem;

constexpr size_t kChunkBytes = size_t{64} << 10;
constexpr uint64_t kHeaderBytes = 512;

struct File {
  std::string path;
  bool named = false;
  uint64_t size = 0;
};

// What containers print is not the cluster's state, even where it quotes an object.
bool is_container_log(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name == "logs.txt" || name == "current.log" || name == "previous.log" || name == "previous.insecure.log";
}

Result<void> list_files(const std::string& path, std::vector<File>& files) {
  std::error_code error;
  const auto size_of = [](const fs::path& file) {
    std::error_code unknown;
    const uint64_t size = fs::file_size(file, unknown);
    return unknown ? 0 : size;
  };
  if (path == "-" || !fs::is_directory(path, error)) {
    files.push_back({path, true, size_of(path)});
    return {};
  }
  if (is_data_directory(path))
    return fail(fmt::format("{} is a reckon log already; give it to the other commands as their SOURCE", path));
  const size_t first = files.size();
  fs::recursive_directory_iterator entry(path, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    if (std::error_code dangling; entry->is_regular_file(dangling))
      files.push_back({entry->path(), false, size_of(*entry)});
  }
  if (error) return fail(fmt::format("cannot read all of the folder {}: {}", path, error.message()));
  std::ranges::sort(files.begin() + first, files.end(), {}, &File::path);
  return {};
}

// One layer of compression, archiving or both over an input. Other bytes pass through as a single raw member.
class Archive {
 public:
  explicit Archive(const Input& input) : input_(&input) {
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
          archive_read_support_filter_zstd, archive_read_support_format_tar, archive_read_support_format_zip_streamable,
          archive_read_support_format_empty, archive_read_support_format_raw}) {
      support(handle_.get());
    }
    check(archive_read_open(handle_.get(), this, nullptr, pull, nullptr));
  }

  // Null at the end, or after damage.
  archive_entry* next_member() {
    archive_entry* member = nullptr;
    if (!damage_.empty()) return nullptr;
    const int status = archive_read_next_header(handle_.get(), &member);
    return check(status) && status != ARCHIVE_EOF ? member : nullptr;
  }

  std::string_view read() {
    const la_ssize_t count = damage_.empty() ? archive_read_data(handle_.get(), chunk_.data(), chunk_.size()) : 0;
    if (count < 0) check(ARCHIVE_FATAL);
    return {chunk_.data(), static_cast<size_t>(std::max<la_ssize_t>(count, 0))};
  }

  bool is_raw() const { return archive_format(handle_.get()) == ARCHIVE_FORMAT_RAW; }
  bool is_empty() const { return damage_.empty() && archive_format(handle_.get()) == ARCHIVE_FORMAT_EMPTY; }
  const std::string& damage() const { return damage_; }

 private:
  static la_ssize_t pull(archive* /*handle*/, void* self, const void** bytes) {
    const std::string_view chunk = static_cast<Archive*>(self)->input_->read();
    *bytes = chunk.data();
    return std::ssize(chunk);
  }

  bool check(int status) {
    if (status >= ARCHIVE_WARN) return true;
    const char* cause = archive_error_string(handle_.get());
    damage_ = cause != nullptr ? cause : "it is cut off";
    return false;
  }

  const Input* input_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
  std::string chunk_ = std::string(kChunkBytes, '\0');
  std::string damage_;
};

// Takes one file apart, with one allowance for all that it expands to.
class Unpacker {
 public:
  Unpacker(ImportSummary& summary, FunctionRef<Result<void>(const Input&)> visit) : summary_(&summary), visit_(visit) {}

  void count_packed(size_t bytes) { packed_ += bytes; }
  bool overflowed() const { return overflowed_; }

  Result<void> unpack(const Input& input, int depth) {
    Archive archive(input);
    const auto read = [&] { return allowed() ? counted(archive.read()) : std::string_view(); };
    for (archive_entry* member = nullptr; allowed() && (member = archive.next_member()) != nullptr;) {
      expanded_ += kHeaderBytes;
      if (archive.is_raw()) {
        RECKON_TRY(visit_({input.name, input.named, read}));
        break;
      }
      if (archive_entry_filetype(member) == AE_IFREG) {
        const char* path = archive_entry_pathname(member);
        RECKON_TRY(take({fmt::format("{}/{}", input.name, path != nullptr ? path : "?"), false, read}, depth + 1));
      }
      while (!read().empty()) {  // Skipping would expand it too, but uncounted.
      }
    }
    if (archive.is_empty()) return visit_({input.name, input.named, [] { return std::string_view(); }});
    if (!archive.damage().empty() && !overflowed_)
      summary_->problem(input.name, 0, "cannot unpack all of it: " + archive.damage());
    return {};
  }

  Result<void> take(const Input& input, int depth) {
    if (!input.named && is_container_log(input.name)) {
      summary_->skip("container logs", input.name, 0);
    } else if (depth > kDeepestArchive) {
      summary_->problem(input.name, 0,
                        fmt::format("it is more than {} archives deep; unpack it first", kDeepestArchive));
    } else {
      return unpack(input, depth);
    }
    return {};
  }

 private:
  std::string_view counted(std::string_view chunk) {
    expanded_ += chunk.size();
    return chunk;
  }

  bool allowed() {
    overflowed_ = overflowed_ || expanded_ > kFreeExpansion + (kMostExpansion * packed_);
    return !overflowed_;
  }

  ImportSummary* summary_;
  FunctionRef<Result<void>(const Input&)> visit_;
  uint64_t packed_ = 0;
  uint64_t expanded_ = 0;
  bool overflowed_ = false;
};

Result<void> read_one(const File& file, Unpacker& unpacker, FunctionRef<void(size_t)> advance) {
  const bool piped = file.path == "-";
  const std::string name = piped ? "standard input" : file.path;
  const Descriptor descriptor(piped ? dup(STDIN_FILENO) : open(file.path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) return system_failure("read", name);
  Result<void> status;
  std::string chunk(kChunkBytes, '\0');
  const auto read_chunk = [&] {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor.get(), chunk.data(), chunk.size()));
    if (count < 0) status = system_failure("read", name);
    const std::string_view bytes(chunk.data(), std::max<ssize_t>(count, 0));
    unpacker.count_packed(bytes.size());
    advance(bytes.size());
    return bytes;
  };
  RECKON_TRY(unpacker.take({name, file.named, read_chunk}, 0));
  if (!unpacker.overflowed()) return status;
  return fail(
      fmt::format("{} expands to more than {} times its size, which is the limit; if you trust it, unpack it first",
                  name, kMostExpansion));
}

}  // namespace

Result<void> for_each_input(std::span<const std::string> paths, ImportSummary& summary,
                            FunctionRef<void(uint64_t, uint64_t)> advance,
                            FunctionRef<Result<void>(const Input&)> visit) {
  std::vector<File> files;
  for (const std::string& path : paths) RECKON_TRY(list_files(path, files));
  uint64_t done = 0;
  uint64_t total = 0;
  for (const File& file : files) total += file.size;
  for (const File& file : files) {
    if (!file.named && access(file.path.c_str(), R_OK) != 0) {
      summary.problem(file.path, 0, "no permission to read it");
      continue;
    }
    Unpacker unpacker(summary, visit);
    RECKON_TRY(read_one(file, unpacker, [&](size_t bytes) { advance(done += bytes, total); }));
  }
  return {};
}

}  // namespace reckon
