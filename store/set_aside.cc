#include "store/set_aside.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

namespace reckon {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMinutesAt = 13;  // In 2026-01-01T000000.000000Z, which has no colons for the sake of scp and tar.
constexpr size_t kSecondsAt = 15;

std::optional<Time> time_in(std::string stamp) {
  if (stamp.size() < kSecondsAt) return std::nullopt;
  return parse_time(stamp.insert(kSecondsAt, ":").insert(kMinutesAt, ":"));
}

uint64_t bytes_in(const fs::path& folder) {
  uint64_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator file(folder, error); !error && file != end(file); file.increment(error)) {
    struct stat status{};
    if (lstat(file->path().c_str(), &status) == 0 && S_ISREG(status.st_mode)) bytes += status.st_size;
  }
  return bytes;
}

}  // namespace

std::string set_aside_folder(const std::string& data_directory, Time now) {
  std::string stamp = format_micro_time(now);
  std::erase(stamp, ':');
  return fmt::format("{}/{}{}", data_directory, kSetAsidePrefix, stamp);
}

std::vector<SetAsideLog> set_aside_logs(const std::string& data_directory) {
  std::vector<SetAsideLog> logs;
  std::error_code error;
  for (fs::directory_iterator entry(data_directory, error); !error && entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    struct stat status{};
    if (!name.starts_with(kSetAsidePrefix) || lstat(entry->path().c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
      continue;
    // The name comes first, since a restore from a backup renews the folder's own time.
    const Time time = time_in(name.substr(kSetAsidePrefix.size())).value_or(status.st_mtime * kSecond);
    logs.push_back({entry->path(), time, bytes_in(entry->path())});
  }
  std::ranges::sort(logs, {}, &SetAsideLog::time);
  return logs;
}

bool drop(const SetAsideLog& log) {
  std::error_code error;
  fs::remove_all(log.folder, error);
  return !error;
}

}  // namespace reckon
