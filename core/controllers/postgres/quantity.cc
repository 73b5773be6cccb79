#include "core/controllers/postgres/quantity.h"

#include <algorithm>
#include <charconv>
#include <string>

namespace reckon::postgres {
namespace {

constexpr std::pair<std::string_view, double> kSuffixes[] = {
    {"", 1},        {"n", 1e-9},    {"u", 1e-6},    {"m", 1e-3},   {"k", 1e3},     {"M", 1e6},
    {"G", 1e9},     {"T", 1e12},    {"P", 1e15},    {"E", 1e18},   {"Ki", 0x1p10}, {"Mi", 0x1p20},
    {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60}};

template <typename T, typename... Options>
std::optional<T> parse_whole(std::string_view text, Options... options) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, options...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<double> parse_quantity(const Value& quantity) {
  if (quantity.is_number()) return quantity.number();
  std::string_view text = quantity.str();
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string_view digits = text.substr(0, text.find_first_not_of("-0123456789."));
  const std::optional<double> number = parse_whole<double>(digits);
  if (!number) return std::nullopt;
  for (const auto& [suffix, factor] : kSuffixes) {
    if (text.substr(digits.size()) == suffix) return *number * factor;
  }
  return parse_whole<double>(text);  // With an exponent.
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

}  // namespace reckon::postgres
