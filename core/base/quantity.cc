#include "reckon/quantity.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>

namespace reckon {
namespace {

constexpr int64_t kSmallestExponent = -9;
constexpr std::string_view kDigits = "0123456789";

struct Scale {
  std::string_view suffix;
  int power_of_ten = 0;
  int power_of_1024 = 0;
};

constexpr Scale kScales[] = {
    {"n", -9}, {"u", -6}, {"m", -3},    {"", 0},      {"k", 3},     {"M", 6},     {"G", 9},     {"T", 12},
    {"P", 15}, {"E", 18}, {"Ki", 0, 1}, {"Mi", 0, 2}, {"Gi", 0, 3}, {"Ti", 0, 4}, {"Pi", 0, 5}, {"Ei", 0, 6},
};

bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

// Returns whether the sign is a minus.
bool take_sign(std::string_view& text) { return !take(text, '+') && take(text, '-'); }

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<Scale> parse_suffix(std::string_view text) {
  if (const auto* scale = std::ranges::find(kScales, text, &Scale::suffix); scale != std::end(kScales)) return *scale;
  if (!take(text, 'e') && !take(text, 'E')) return std::nullopt;
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  int exponent = 0;
  if (!text.empty() || std::from_chars(digits.begin(), digits.end(), exponent).ec != std::errc()) return std::nullopt;
  return Scale{"", negative ? -exponent : exponent};
}

// digits = digits * factor + carry, exactly.
void multiply_add(std::string& digits, int factor, int carry) {
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    carry += (*digit - '0') * factor;
    *digit = kDigits[carry % 10];
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

void drop_digits_rounding_up(std::string& digits, size_t count) {
  const size_t kept = digits.size() - std::min(count, digits.size());
  const bool inexact = digits.find_first_not_of('0', kept) != std::string::npos;
  digits.erase(kept);
  multiply_add(digits, 1, inexact ? 1 : 0);
}

}  // namespace

std::optional<double> parse_quantity(std::string_view text) {
  const bool negative = take_sign(text);
  std::string digits(take_digits(text));
  const std::string_view decimals = take(text, '.') ? take_digits(text) : "";
  digits += decimals;
  const std::optional<Scale> scale = parse_suffix(text);
  if (digits.empty() || !scale) return std::nullopt;

  // Decimal arithmetic up to the one conversion at the end: 9 * 1e-3 is not the double nearest to 0.009.
  for (int i = 0; i < scale->power_of_1024; ++i) multiply_add(digits, 1024, 0);
  const int64_t exponent = scale->power_of_ten - static_cast<int64_t>(decimals.size());
  if (exponent < kSmallestExponent) drop_digits_rounding_up(digits, kSmallestExponent - exponent);
  digits.append("e").append(std::to_string(std::max(exponent, kSmallestExponent)));
  double number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc()) return std::nullopt;
  return negative && number != 0 ? -number : number;
}

}  // namespace reckon
