#include "store/data_directory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "core/base/text.h"
#include "core/value/json.h"
#include "store/files.h"

namespace reckon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMarkerName = "reckon.json";
constexpr std::string_view kKeyContext = "reckon log key";
constexpr size_t kShortestKey = 16;

std::string marker_in(const std::string& path) { return fmt::format("{}/{}", path, kMarkerName); }

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

Result<std::string> key_path(const std::string& key_file) { return key_file.empty() ? default_key_file() : key_file; }

// A volume's root has lost+found, and a crash can leave the marker's temporary file.
Result<void> check_unused(const std::string& path) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    const std::string name = entry.path().filename();
    if (name != "lost+found" && !name.starts_with(kMarkerName)) {
      return fail(
          fmt::format("{} is not a reckon data directory, and it holds {}; name a new or empty one", path, name));
    }
  }
  return {};
}

Result<void> check_apart(const std::string& path, const std::string& key_file) {
  std::error_code error;
  const fs::path relative = fs::relative(fs::absolute(key_file, error), fs::absolute(path, error), error);
  if (error || relative.empty() || *relative.begin() == "..") return {};
  return fail(fmt::format("the key file {} is inside the data directory, where it protects nothing; keep it elsewhere",
                          key_file));
}

Result<void> create(const std::string& path, const std::string& key_file) {
  RECKON_TRY(check_unused(path));
  if (!exists(key_file)) {
    if (const fs::path folder = fs::path(key_file).parent_path(); !folder.empty()) RECKON_TRY(make_directories(folder));
    RECKON_TRY(write_file(key_file, base64_encode(random_bytes(Seal::kKeyBytes)) + "\n", IfExists::kKeep));
  }
  const Result<Seal> user_key = read_key_file(key_file);
  RECKON_TRY(user_key);
  const std::string sealed_key = base64_encode(user_key->close(random_bytes(Seal::kKeyBytes), kKeyContext));
  return write_file(marker_in(path),
                    to_pretty_json(Value::object({{"format", kFormatVersion}, {"sealedKey", sealed_key}})));
}

Result<Seal> read_marker(const std::string& path, const std::string& key_file) {
  const Result<std::string> text = read_file(marker_in(path));
  RECKON_TRY(text);
  const Value marker = parse_json(*text).value_or(Value());
  const int64_t format = marker["format"].integer();
  if (format > kFormatVersion) {
    return fail(
        fmt::format("the log in {} has format {}, from a newer reckon; this one reads up to format {}, so upgrade it",
                    path, format, kFormatVersion),
        ErrorCode::kNewerFormat);
  }
  const std::optional<std::string> sealed_key = base64_decode(marker["sealedKey"].str());
  if (format < 1 || !sealed_key || sealed_key->empty()) {
    return fail(fmt::format("{} is damaged; restore it, or use another data directory", marker_in(path)),
                ErrorCode::kCorrupt);
  }
  const Result<Seal> user_key = read_key_file(key_file);
  if (!user_key) return fail(fmt::format("the log in {} is sealed", path), user_key.error());
  const std::optional<std::string> log_key = user_key->open(*sealed_key, kKeyContext);
  if (!log_key) {
    return fail(fmt::format("wrong key: {} does not open the log in {}; name the one that sealed it with --key-file",
                            key_file, path),
                ErrorCode::kWrongKey);
  }
  return Seal(*log_key);
}

Result<Descriptor> lock(const std::string& path) {
  RECKON_TRY(make_directories(path));
  Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) return system_failure("open the data directory", path);
  if (flock(directory.get(), LOCK_EX | LOCK_NB) == 0) return directory;
  if (errno != EWOULDBLOCK) return system_failure("lock", path);
  return fail(
      fmt::format("{} is locked: another reckon is writing to it; stop that one, or use another data directory", path),
      ErrorCode::kLocked);
}

// The database closes before the lock goes.
struct Locked {
  Descriptor lock;
  std::shared_ptr<Blocks> blocks;
};

}  // namespace

Result<std::string> default_key_file() {
  const auto variable = [](const char* name) {
    return std::string_view(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  if (!variable("XDG_CONFIG_HOME").empty()) return fmt::format("{}/reckon/key", variable("XDG_CONFIG_HOME"));
  if (!variable("HOME").empty()) return fmt::format("{}/.config/reckon/key", variable("HOME"));
  return fail("neither XDG_CONFIG_HOME nor HOME is set, so the key has no default place; name it with --key-file");
}

Result<Seal> read_key_file(const std::string& key_file) {
  const Result<std::string> path = key_path(key_file);
  RECKON_TRY(path);
  const Result<std::string> text = read_file(*path);
  if (!text) {
    return fail(text.error().message + "; name the key file with --key-file",
                text.error().code == ErrorCode::kNotFound ? ErrorCode::kWrongKey : ErrorCode::kFailed);
  }
  if (trim(*text).size() < kShortestKey) {
    return fail(fmt::format("the key in {} is shorter than {} bytes; 'openssl rand -base64 32' makes one", *path,
                            kShortestKey));
  }
  return Seal(trim(*text));
}

bool is_data_directory(const std::string& path) { return exists(marker_in(path)); }

Result<LogStorage> open_data_directory(const std::string& path, const std::string& key_file, Access access) {
  const Result<std::string> key = key_path(key_file);
  RECKON_TRY(key);
  const auto locked = std::make_shared<Locked>();
  if (access == Access::kWrite) {
    RECKON_TRY(check_apart(path, *key));
    Result<Descriptor> held = lock(path);
    RECKON_TRY(held);
    locked->lock = std::move(*held);
    if (!is_data_directory(path)) RECKON_TRY(create(path, *key));
  } else if (!is_data_directory(path)) {
    return fail(fmt::format("{} is not a reckon data directory: it has no {}", path, kMarkerName),
                ErrorCode::kNotFound);
  }
  const Result<Seal> seal = read_marker(path, *key);
  RECKON_TRY(seal);

  const std::string database = path + "/log";
  if (access == Access::kRead && !exists(database)) return memory_log();
  const Result<std::shared_ptr<Blocks>> blocks = open_rocksdb_blocks(database, access);
  if (!blocks) return fail(fmt::format("cannot open the log in {}", path), blocks.error());
  locked->blocks = *blocks;
  return LogStorage{std::shared_ptr<Blocks>(locked, blocks->get()), *seal};
}

}  // namespace reckon
