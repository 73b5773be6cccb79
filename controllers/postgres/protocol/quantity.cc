#include "controllers/postgres/protocol/quantity.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "reckon/quantity.h"

namespace reckon::postgres {
namespace {

template <typename T, typename... Options>
std::optional<T> parse_whole(std::string_view text, Options... options) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, options...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<double> parse_quantity(const Value& quantity) {
  return quantity.is_number() ? quantity.number() : reckon::parse_quantity(quantity.str());
}

std::optional<double> parse_postgres_size(std::string_view text) {
  if (const auto megabytes = parse_whole<int64_t>(text)) return static_cast<double>(*megabytes) * 0x1p20;
  if (!text.ends_with('B')) return std::nullopt;
  std::string quantity(text.substr(0, text.size() - 1));
  std::erase(quantity, ' ');
  std::ranges::replace(quantity, 'k', 'K');
  if (!parse_whole<int64_t>(quantity)) quantity += 'i';
  return parse_quantity(quantity);
}

int64_t major_version(std::string_view image) {
  image = image.substr(0, image.find('@'));
  const size_t colon = image.find_last_of(":/");
  if (colon == std::string_view::npos || image[colon] != ':') return 0;
  const std::string_view tag = image.substr(colon + 1);
  return parse_whole<int32_t>(tag.substr(0, tag.find_first_not_of("0123456789"))).value_or(0);
}

uint64_t parse_lsn(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return 0;
  const auto high = parse_whole<uint32_t>(text.substr(0, slash), 16);
  const auto low = parse_whole<uint32_t>(text.substr(slash + 1), 16);
  return high && low ? (uint64_t{*high} << 32) | *low : 0;
}

uint64_t lsn_held_by(const Value& standby) {
  return std::max(parse_lsn(standby["receivedLsn"].str()), parse_lsn(standby["replayLsn"].str()));
}

}  // namespace reckon::postgres
