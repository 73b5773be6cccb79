// The process's own log: one JSON object a line, with `ts`, `level` and `msg` first. Any thread may log.
#pragma once

#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>

#include "reckon/value.h"

namespace reckon {

enum class Level : uint8_t { kError, kWarning, kInfo, kDebug };

struct LoggingOptions {
  Level level = Level::kInfo;
  std::FILE* destination = stderr;
  std::string level_key = "level";
  std::string time_key = "ts";
};

// Before any other thread starts.
void configure_logging(LoggingOptions chosen);

bool logs(Level level);

// Absent fields are left out. Never pass a secret.
void log_line(Level level, std::string_view message, std::initializer_list<Value::Member> fields = {});

}  // namespace reckon
