#include "controllers/postgres/comparable.h"

#include <algorithm>
#include <optional>

#include "controllers/postgres/protocol/quantity.h"

namespace reckon::postgres {
namespace {

// Below these, `false` and 0 differ from saying nothing.
constexpr std::string_view kExplicit[] = {"allocateLoadBalancerNodePorts",
                                          "automountServiceAccountToken",
                                          "defaultMode",
                                          "enableServiceLinks",
                                          "securityContext",
                                          "tolerationSeconds"};
constexpr std::string_view kQuantities[] = {"divisor", "limits", "requests", "sizeLimit"};

Value simplified(const Value& value, bool is_explicit, bool is_quantity) {
  if (value.children().empty()) {
    const std::optional<double> amount = is_quantity ? parse_quantity(value) : std::nullopt;
    const Value plain = amount ? Value(*amount) : value.unless_empty();
    return !is_explicit && (plain == false || plain == 0) ? Value() : plain;
  }
  Value result = value;
  for (const auto& [key, member] : value.members()) {
    result = result.with_member(key, simplified(member, is_explicit || std::ranges::count(kExplicit, key) != 0,
                                                is_quantity || std::ranges::count(kQuantities, key) != 0));
  }
  size_t index = 0;
  for (const Value& item : value.items())
    result = result.with_item(index++, simplified(item, is_explicit, is_quantity).or_else(item));
  return result.unless_empty();
}

}  // namespace

Value comparable(const Value& value) { return simplified(value, false, false); }

}  // namespace reckon::postgres
