#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "reckon/text.h"
#include "store/log_writer.h"

namespace reckon {
namespace {

struct SizeUnit {
  std::string_view name;
  double bytes;
};

constexpr SizeUnit kSizeUnits[] = {{"", 1},     {"k", 1e3},     {"K", 1e3},     {"M", 1e6},     {"G", 1e9},
                                   {"T", 1e12}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}};

std::optional<uint64_t> parse_size(std::string_view text) {
  double amount = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
  std::string_view suffix = trim({end, text.end()});
  if (error != std::errc() || suffix.empty()) return std::nullopt;
  if (suffix.ends_with('B')) suffix.remove_suffix(1);
  const SizeUnit* unit = std::ranges::find(kSizeUnits, suffix, &SizeUnit::name);
  if (unit == std::end(kSizeUnits) || !(amount * unit->bytes >= 1 && amount * unit->bytes < 0x1p63))
    return std::nullopt;
  return static_cast<uint64_t>(amount * unit->bytes);
}

}  // namespace

Result<Retention> parse_retention(std::string_view text) {
  if (text == "forever") return Retention{0, 0};
  Retention retention;
  for (const std::string_view limit : split(text, ',')) {
    if (const std::optional<Duration> age = parse_duration(trim(limit)); age && *age > 0) {
      retention.age = *age;
    } else if (const std::optional<uint64_t> bytes = parse_size(trim(limit))) {
      retention.bytes = *bytes;
    } else {
      return fail(fmt::format("\"{}\" is neither an age nor a size: write 48h, 500MB, 7d,1GiB or forever", limit));
    }
  }
  return retention;
}

}  // namespace reckon
