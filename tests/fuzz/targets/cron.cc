#include "controllers/postgres/backup/cron.h"

#include <algorithm>
#include <bitset>
#include <cerrno>
#include <cstdlib>
#include <ctime>

#include "reckon/text.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"

namespace reckon::fuzz {
namespace {

struct Allowed {
  std::bitset<60> values;
  bool starred = false;
};

// Negative if it is none.
int64_t cron_value(const std::string& word, std::string_view names, int least) {
  if (word[0] >= 'a') {
    const size_t at = names.find(word);
    return at == std::string_view::npos ? -1 : least + static_cast<int64_t>(at / 4);
  }
  errno = 0;
  const int64_t number = std::strtoll(word.c_str(), nullptr, 10);
  return errno == 0 ? number : -1;
}

std::optional<Allowed> cron_field(std::string_view text, int least, int most, std::string_view names = {}) {
  static const Pattern item(R"((([*?])(-[^/]*)?|(\+?[0-9]+|[a-z]{3})(-(\+?[0-9]+|[a-z]{3}))?)(/(\+?[0-9]+))?)");
  Allowed allowed;
  for (const std::string_view piece : pieces(text, ",")) {
    if (piece.empty()) continue;
    const std::vector<std::string> parts = item.groups(piece);
    if (parts.empty()) return std::nullopt;
    const bool star = !parts[2].empty();
    const int64_t first = star ? least : cron_value(parts[4], names, least);
    const int64_t step = parts[8].empty() ? 1 : cron_value(parts[8], {}, 0);
    int64_t last = star || !parts[8].empty() ? most : first;
    if (!parts[6].empty()) last = cron_value(parts[6], names, least);
    if (first < least || first > last || last > most || step < 1) return std::nullopt;
    for (int64_t value = first; value <= last; ++value) {
      if ((value - first) % step == 0) allowed.values.set(value);
    }
    allowed.starred = allowed.starred || star;
  }
  return allowed;
}

// None if the text is invalid.
std::vector<Allowed> cron_fields(std::string_view text) {
  std::string spaced = to_lower(text);
  std::ranges::replace_if(spaced, [](uint8_t c) { return std::isspace(c) != 0; }, ' ');
  std::ranges::replace(spaced, '\0', '!');
  std::vector<std::string_view> words = pieces(spaced, " ");
  std::erase(words, "");
  if (words.size() == 5) words.emplace_back("*");
  if (words.size() != 6) return {};
  std::vector<Allowed> fields;
  for (const std::optional<Allowed>& field :
       {cron_field(words[0], 0, 59), cron_field(words[1], 0, 59), cron_field(words[2], 0, 23),
        cron_field(words[3], 1, 31), cron_field(words[4], 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
        cron_field(words[5], 0, 6, "sun mon tue wed thu fri sat")}) {
    if (!field) return {};
    fields.push_back(*field);
  }
  return fields;
}

// Walks the C library's calendar a day at a time.
Time expected_next(const std::vector<Allowed>& fields, Time after) {
  std::vector<Duration> times_of_day;
  for (Duration minute = 0; minute < kDay / kMinute; ++minute) {
    if (fields[0].values.any() && fields[1].values[minute % 60] && fields[2].values[minute / 60])
      times_of_day.push_back(minute * kMinute);
  }
  const auto date_of = [](Time time) {
    const time_t seconds = time / kSecond;
    tm date{};
    return *gmtime_r(&seconds, &date);
  };
  const int last_year = date_of(after + kSecond).tm_year + 5;
  for (Time day = after / kDay * kDay; !times_of_day.empty(); day += kDay) {
    const tm date = date_of(day);
    if (date.tm_year > last_year) break;
    const int fitting = (fields[3].values[date.tm_mday] ? 1 : 0) + (fields[5].values[date.tm_wday] ? 1 : 0);
    if (!fields[4].values[date.tm_mon + 1] || fitting < (fields[3].starred || fields[5].starred ? 2 : 1)) continue;
    for (const Duration minute : times_of_day) {
      for (int second = 0; second < 60 && day + minute + kMinute > after; ++second) {
        const Time time = day + minute + (second * kSecond);
        if (fields[0].values[second] && time > after) return time;
      }
    }
  }
  return 0;
}

}  // namespace

// The input is a schedule, and on a second line the time to start from.
void cron(std::string_view input) {
  const std::vector<std::string_view> lines = pieces(input, "\n");
  const Time any_time = static_cast<Time>(std::hash<std::string_view>()(input) >> 12);
  const Time from = std::max<Time>(parse_time(lines.back()).value_or(any_time), 0);
  const Result<postgres::Schedule> schedule = postgres::Schedule::parse(lines[0]);
  const bool descriptor = lines[0].starts_with('@');
  const std::vector<Allowed> fields = cron_fields(lines[0]);
  RECKON_CHECK(descriptor || schedule.has_value() == !fields.empty());
  if (!schedule) return;

  const Time next = schedule->next_after(from);
  RECKON_CHECK(descriptor ? next != 0 : next == expected_next(fields, from));
  if (next == 0) return;
  RECKON_CHECK(next > from && next % kSecond == 0);
  if (lines[0].starts_with("@every ")) {
    RECKON_CHECK(schedule->next_after(next) - next == next - (from / kSecond * kSecond));
  } else {
    RECKON_CHECK(schedule->next_after(next - 1) == next);
  }
}

}  // namespace reckon::fuzz
