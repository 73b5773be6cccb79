#include "reckon/time.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace reckon {
namespace {

struct Unit {
  std::string_view name;
  double micros;
};

constexpr Unit kUnits[] = {{"ns", 0.001},  {"us", 1},      {"µs", 1},    {"μs", 1},  {"ms", kMillisecond},
                           {"s", kSecond}, {"m", kMinute}, {"h", kHour}, {"d", kDay}};
constexpr double kLongestDuration = 9.2e15;  // Go counts nanoseconds in 63 bits.

std::string to_the_second(Time time) {
  const absl::CivilSecond civil = absl::ToCivilSecond(absl::FromUnixMicros(time), absl::UTCTimeZone());
  std::string text = civil.year() >= 1000 ? std::to_string(civil.year()) : fmt::format("{:04}", civil.year());
  const std::pair<char, int> fields[] = {
      {'-', civil.month()}, {'-', civil.day()}, {'T', civil.hour()}, {':', civil.minute()}, {':', civil.second()}};
  for (const auto& [mark, number] : fields)
    text += {mark, static_cast<char>('0' + (number / 10)), static_cast<char>('0' + (number % 10))};
  return text;
}

// `amount` in `unit`s, with as many decimals as it needs.
std::string decimal(Duration amount, Duration unit) {
  std::string text = std::to_string(amount / unit);
  if (amount % unit == 0) return text;
  text += "." + std::to_string(unit + (amount % unit)).substr(1);
  return text.erase(text.find_last_not_of('0') + 1);
}

}  // namespace

std::string format_time(Time time) { return to_the_second(time) + "Z"; }

std::string format_micro_time(Time time) {
  return fmt::format("{}.{:06}Z", to_the_second(time), ((time % kSecond) + kSecond) % kSecond);
}

std::optional<Time> parse_time(std::string_view text) {
  // Abseil also takes "infinite-future" and years of any length.
  if (text.size() < 5 || text[4] != '-') return std::nullopt;
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, std::string(text), absl::UTCTimeZone(), &time, nullptr)) return std::nullopt;
  return absl::ToUnixMicros(time);
}

std::optional<Duration> parse_duration(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text == "0") return 0;
  if (text.empty()) return std::nullopt;
  constexpr std::string_view kDigits = "0123456789.";
  double total = 0;
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
    text.remove_prefix(digits.size());
    const std::string_view name = text.substr(0, text.find_first_of(kDigits));
    text.remove_prefix(name.size());
    double amount = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), amount);
    const Unit* unit = std::ranges::find(kUnits, name, &Unit::name);
    if (error != std::errc() || end != digits.end() || unit == std::end(kUnits)) return std::nullopt;
    total += amount * unit->micros;
  }
  if (total > kLongestDuration) return std::nullopt;
  return std::llround(negative ? -total : total);
}

std::string format_duration(Duration duration) {
  if (duration < 0) return "-" + format_duration(-duration);
  if (duration == 0) return "0s";
  if (duration < kMillisecond) return fmt::format("{}µs", duration);
  if (duration < kSecond) return decimal(duration, kMillisecond) + "ms";
  std::string text;
  if (duration >= kHour) text += fmt::format("{}h", duration / kHour);
  if (duration >= kMinute) text += fmt::format("{}m", duration % kHour / kMinute);
  return text + decimal(duration % kMinute, kSecond) + "s";
}

}  // namespace reckon
