#include "controllers/postgres/timestamps.h"

namespace reckon::postgres {

std::string compact_time(Time time) {
  std::string text = format_time(time);
  std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
  return text;
}

Time time_at(const Object& object, std::string_view pointer) { return parse_time(object.str(pointer)).value_or(0); }

}  // namespace reckon::postgres
