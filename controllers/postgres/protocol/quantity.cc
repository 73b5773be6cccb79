#include "controllers/postgres/protocol/quantity.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "controllers/postgres/protocol/whole_number.h"
#include "reckon/quantity.h"

namespace reckon::postgres {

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

}  // namespace reckon::postgres
