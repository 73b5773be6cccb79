#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "controllers/postgres/protocol/quantity.h"
#include "reckon/quantity.h"
#include "reckon/time.h"
#include "store/log_writer.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"

namespace reckon::fuzz {
namespace {

constexpr std::string_view kDecimalSuffixes = "num kMGTPE";  // From 1e-9, by thousands.
constexpr std::string_view kBinarySuffixes = " KMGTPE";

// Against Kubernetes' grammar and the C library's arithmetic.
void check_quantity(std::string_view text) {
  static const Pattern grammar(R"(([-+]?([0-9]+\.?[0-9]*|\.[0-9]+))(([numkMGTPE])|([KMGTPE])i|[eE]([-+]?[0-9]+))?)");
  const std::optional<double> parsed = parse_quantity(text);
  RECKON_CHECK(postgres::parse_quantity(Value(text)) == parsed);
  const std::vector<std::string> parts = grammar.groups(text);
  if (parts.empty()) return RECKON_CHECK(!parsed);
  if (parts[6].size() > 9) return;  // An exponent of that length may be refused.

  const int thousands = parts[4].empty() ? 0 : static_cast<int>(kDecimalSuffixes.find(parts[4])) - 3;
  const std::string decimal = parts[1] + "e" + (parts[6].empty() ? std::to_string(3 * thousands) : parts[6]);
  const double unrounded = std::ldexp(std::strtod(decimal.c_str(), nullptr), 10 * kBinarySuffixes.find(parts[5]));
  RECKON_CHECK(parsed.has_value() == std::isfinite(unrounded));
  if (!parsed) return;
  RECKON_CHECK(std::abs(*parsed) >= std::abs(unrounded));
  RECKON_CHECK(std::abs(*parsed - unrounded) <= 1e-9 + (std::abs(unrounded) * 1e-15));
  if (parts[1].size() <= 10 && parts[6].empty() && thousands >= 0) RECKON_CHECK(*parsed == unrounded);
  if (parts[5].empty()) RECKON_CHECK(parse_quantity(decimal) == parsed);
}

void check_postgres_size(std::string_view text) {
  static const Pattern size("([0-9]{1,15})( ?([kMGT]?)B)?");
  const std::optional<double> bytes = postgres::parse_postgres_size(text);
  RECKON_CHECK(!bytes || std::isfinite(*bytes));
  const std::vector<std::string> parts = size.groups(text);
  if (parts.empty()) return;
  const size_t unit = std::string_view(" kMGT").find(parts[2].empty() ? "M" : parts[3]);
  RECKON_CHECK(bytes == std::ldexp(std::stod(parts[1]), 10 * unit));
}

void check_times(std::string_view text) {
  if (const std::optional<Duration> duration = parse_duration(text))
    RECKON_CHECK(parse_duration(format_duration(*duration)) == duration);
  if (const std::optional<Time> time = parse_time(text)) {
    // An offset can carry a time out of the years that have four digits.
    const std::string printed = format_micro_time(*time);
    if (printed.find('-') == 4) RECKON_CHECK(parse_time(printed) == time);
  }
}

// A limit that became 0 would mean none.
void check_retention(std::string_view text) {
  const Result<Retention> retention = parse_retention(text);
  if (retention && text.find("forever") == std::string_view::npos)
    RECKON_CHECK(retention->age > 0 && retention->bytes > 0);
}

}  // namespace

// Each line is read as every kind of amount.
void quantities(std::string_view input) {
  for (const std::string_view line : pieces(input, "\n")) {
    check_quantity(line);
    check_postgres_size(line);
    check_times(line);
    check_retention(line);
  }
}

}  // namespace reckon::fuzz
