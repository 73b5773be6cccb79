#include "adapters/cli/serve/follower.h"

#include <fmt/core.h>

#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "adapters/cli/flags/source.h"
#include "store/data_directory.h"

namespace reckon {

// The size and time of each file. Empty if a source is a pipe, which cannot be read again.
std::string Follower::stamp() const {
  namespace fs = std::filesystem;
  std::vector<std::string> sources = arguments_.all(kWithFlag.name);
  sources.push_back(arguments_.operands.at(0));
  std::string stamp;
  std::error_code error;
  const auto add = [&](const fs::path& file) {
    stamp +=
        fmt::format("{} {}\n", fs::file_size(file, error), fs::last_write_time(file, error).time_since_epoch().count());
  };
  for (const std::string& source : sources) {
    if (!fs::is_regular_file(source, error) && !fs::is_directory(source, error)) return {};
    add(source);
    for (fs::recursive_directory_iterator file(source, error), end; file != end; file.increment(error)) add(*file);
  }
  return stamp;
}

Result<bool> Follower::catch_up(ServedHistory& served) {
  const std::string now = stamp();
  if (now.empty() || std::exchange(stamp_, now) == now) return false;
  Result<History> history = open_history(arguments_);
  RECKON_TRY(history);
  const std::pair before(served.last_seq(), served.numbering());
  const bool is_appended = !arguments_.has(kWithFlag.name) && is_data_directory(arguments_.operands.at(0));
  RECKON_TRY(served.reopen(std::move(*history), is_appended));
  return before != std::pair(served.last_seq(), served.numbering());
}

}  // namespace reckon
