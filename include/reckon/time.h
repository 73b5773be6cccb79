#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace reckon {

// Microseconds: a Time counts from the Unix epoch, and 0 stands for "none".
using Time = int64_t;
using Duration = int64_t;

constexpr Duration kMillisecond = 1000;
constexpr Duration kSecond = 1000 * kMillisecond;
constexpr Duration kMinute = 60 * kSecond;
constexpr Duration kHour = 60 * kMinute;
constexpr Duration kDay = 24 * kHour;

// RFC 3339 in UTC: whole seconds as in metav1.Time, or six decimals as in metav1.MicroTime.
std::string format_time(Time time);
std::string format_micro_time(Time time);

// RFC 3339 with any offset and any number of decimals.
std::optional<Time> parse_time(std::string_view text);

// Go's syntax, such as "1h30m" or "0.5s", and also "d" for days.
std::optional<Duration> parse_duration(std::string_view text);

// As Go prints it: "1h30m0s", "10m0s", "1.5s", "250ms".
std::string format_duration(Duration duration);

}  // namespace reckon
