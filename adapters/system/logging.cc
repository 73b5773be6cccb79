#include "reckon/logging.h"

#include "reckon/clock.h"
#include "reckon/json.h"

namespace reckon {
namespace {

LoggingOptions& options() {
  static LoggingOptions current;
  return current;
}

void append_field(std::string_view key, const Value& value, std::string& line) {
  if (!value) return;
  line += line.empty() ? '{' : ',';
  append_json(key, line);
  line += ':';
  append_json(value, line);
}

}  // namespace

void configure_logging(LoggingOptions chosen) { options() = std::move(chosen); }

bool logs(Level level) { return level <= options().level; }

void log_line(Level level, std::string_view message, std::initializer_list<Value::Member> fields) {
  if (!logs(level)) return;
  constexpr std::string_view kLevelNames[] = {"error", "warning", "info", "debug"};
  std::string line;
  append_field(options().time_key, format_micro_time(wall_time()), line);
  append_field(options().level_key, kLevelNames[static_cast<size_t>(level)], line);
  append_field("msg", message, line);
  for (const auto& [key, value] : fields) append_field(key, value, line);
  line += "}\n";
  // One write keeps lines whole. There is nowhere to report its failure.
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), options().destination));
  static_cast<void>(std::fflush(options().destination));
}

}  // namespace reckon
