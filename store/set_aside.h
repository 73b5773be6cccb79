// Unreadable logs that were moved into folders of the data directory. They are its oldest history.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reckon/time.h"

namespace reckon {

constexpr std::string_view kSetAsidePrefix = "set-aside-";

struct SetAsideLog {
  std::string folder;
  Time time = 0;  // When it was set aside. All its records are older.
  uint64_t bytes = 0;
};

std::string set_aside_folder(const std::string& data_directory, Time now);

// Oldest first.
std::vector<SetAsideLog> set_aside_logs(const std::string& data_directory);

// False if some of it is left.
bool drop(const SetAsideLog& log);

}  // namespace reckon
