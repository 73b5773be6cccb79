#include "controllers/postgres/backup/cron.h"

#include <absl/time/civil_time.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "reckon/text.h"

namespace reckon::postgres {
namespace {

enum FieldIndex : uint8_t { kSeconds, kMinutes, kHours, kDays, kMonths, kWeekdays };

struct Field {
  std::string_view title;
  int64_t least;
  int64_t most;
  std::string_view names = {};
};

constexpr Field kFields[] = {{"second", 0, 59},
                             {"minute", 0, 59},
                             {"hour", 0, 23},
                             {"day of month", 1, 31},
                             {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
                             {"day of week", 0, 6, "sun mon tue wed thu fri sat"}};

constexpr std::pair<std::string_view, std::string_view> kDescriptors[] = {
    {"@yearly", "0 0 0 1 1"}, {"@annually", "0 0 0 1 1"}, {"@monthly", "0 0 0 1 *"}, {"@weekly", "0 0 0 * * 0"},
    {"@daily", "0 0 0 * *"},  {"@midnight", "0 0 0 * *"}, {"@hourly", "0 0 * * *"}};

constexpr std::string_view kEvery = "@every ";
constexpr uint64_t kStarred = uint64_t{1} << 63;
constexpr int kYearsSearched = 5;

// Negative if it is not a number.
int64_t parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? number : -1;
}

int64_t parse_value(std::string_view text, const Field& field) {
  const std::vector<std::string_view> names = split(field.names, ' ');
  const auto name = std::ranges::find(names, to_lower(text));
  return name == names.end() ? parse_number(text) : field.least + (name - names.begin());
}

// `*`, `?`, `a` or `a-b`, with an optional `/step`. No bits if it is malformed.
uint64_t parse_item(std::string_view item, const Field& field) {
  const std::vector<std::string_view> parts = split(item, '/');
  const std::vector<std::string_view> ends = split(parts[0], '-');
  if (parts.size() > 2 || ends.empty()) return 0;
  const bool starred = ends[0] == "*" || ends[0] == "?";
  if (!starred && ends.size() > 2) return 0;
  const bool open_ended = starred || (ends.size() == 1 && parts.size() == 2);
  const int64_t first = starred ? field.least : parse_value(ends[0], field);
  const int64_t last = open_ended ? field.most : parse_value(ends.back(), field);
  const int64_t step = parts.size() == 2 ? parse_number(parts[1]) : 1;
  if (first < field.least || last > field.most || first > last || step < 1) return 0;
  uint64_t bits = starred ? kStarred : 0;
  for (int64_t offset = 0; offset <= last - first; offset += step) bits |= uint64_t{1} << (first + offset);
  return bits;
}

Result<uint64_t> parse_field(std::string_view text, const Field& field) {
  uint64_t bits = 0;
  for (const std::string_view item : split(text, ',')) {
    if (item.empty()) continue;
    const uint64_t more = parse_item(item, field);
    if (more == 0) {
      return fail(fmt::format("the {} must be a list of *, a or a-b from {} to {}, each with an optional /step",
                              field.title, field.least, field.most));
    }
    bits |= more;
  }
  return bits;
}

}  // namespace

Result<Schedule> Schedule::parse(std::string_view text) {
  Schedule schedule;
  if (text.starts_with(kEvery)) {
    const std::optional<Duration> every = parse_duration(text.substr(kEvery.size()));
    if (!every || text.find('d') != std::string_view::npos) return fail("@every needs a duration such as 1h30m");
    schedule.every_ = std::max(*every / kSecond * kSecond, kSecond);
    return schedule;
  }
  for (const auto& [descriptor, fields] : kDescriptors) {
    if (text == descriptor) {
      schedule.fields_ = parse(fields)->fields_;
      return schedule;
    }
  }
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char c) { return c >= '\t' && c <= '\r'; }, ' ');
  std::vector<std::string_view> texts = split(spaced, ' ');
  std::erase(texts, "");
  schedule.six_fields_ = texts.size() == std::size(kFields);
  if (texts.size() == std::size(kFields) - 1) texts.emplace_back("*");
  if (texts.size() != std::size(kFields)) {
    return fail("must be six fields that begin with seconds, such as \"0 30 2 * * *\", or a descriptor such as @daily");
  }
  for (size_t i = 0; i < texts.size(); ++i) {
    const Result<uint64_t> bits = parse_field(texts[i], kFields[i]);
    if (!bits) return fail(bits.error());
    schedule.fields_[i] = *bits;
  }
  return schedule;
}

Time Schedule::next_after(Time time) const {
  if (every_ != 0) return (time / kSecond * kSecond) + every_;
  const auto fits = [&](FieldIndex field, int value) { return (fields_[field] >> value & 1) != 0; };
  const auto day_fits = [&](absl::CivilSecond at) {
    const bool day = fits(kDays, at.day());
    const bool weekday = fits(kWeekdays, (static_cast<int>(absl::GetWeekday(at)) + 1) % 7);  // Abseil's 0 is Monday.
    return ((fields_[kDays] | fields_[kWeekdays]) & kStarred) != 0 ? day && weekday : day || weekday;
  };
  if (std::ranges::count(fields_.begin(), fields_.begin() + kDays, 0) != 0) return 0;

  const absl::CivilSecond epoch(1970);
  absl::CivilSecond at = epoch + (time / kSecond) + 1;
  for (const int64_t last_year = at.year() + kYearsSearched; at.year() <= last_year;) {
    if (!fits(kMonths, at.month())) {
      at = absl::CivilMonth(at) + 1;
    } else if (!day_fits(at)) {
      at = absl::CivilDay(at) + 1;
    } else if (!fits(kHours, at.hour())) {
      at = absl::CivilHour(at) + 1;
    } else if (!fits(kMinutes, at.minute())) {
      at = absl::CivilMinute(at) + 1;
    } else if (!fits(kSeconds, at.second())) {
      ++at;
    } else {
      return (at - epoch) * kSecond;
    }
  }
  return 0;
}

}  // namespace reckon::postgres
