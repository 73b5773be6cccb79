// CloudNativePG's cron dialect, in UTC: second, minute, hour, day of month, month and an optional day of week.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "reckon/result.h"
#include "reckon/time.h"

namespace reckon::postgres {

class Schedule {
 public:
  // An error never quotes the text.
  static Result<Schedule> parse(std::string_view text);

  // Strictly later, in whole seconds. 0 if no time fits up to the end of the fifth following year.
  Time next_after(Time time) const;

  bool has_six_fields() const { return six_fields_; }

 private:
  std::array<uint64_t, 6> fields_ = {};  // A bit for each value that fits.
  Duration every_ = 0;
  bool six_fields_ = false;
};

}  // namespace reckon::postgres
