#include "core/state/versions.h"

#include <fmt/core.h>

#include <algorithm>

namespace reckon {

VersionTable VersionTable::of(const Kind& kind) {
  const Value declared = type_of(kind);
  Value types;
  for (const std::string_view version : kind.versions) types = types.appended(type_of(version, kind.kind));
  if (!types.contains(declared)) types = types.appended(declared);
  return {declared, types, types.item(0)};
}

VersionTable VersionTable::from_value(const Value& value) {
  return {value["declared"], value["types"], value["inUse"], value["missing"].is_true()};
}

Value VersionTable::to_value() const {
  return Value::object({{"declared", declared}, {"types", types}, {"inUse", in_use}, {"missing", missing}});
}

VersionTable VersionTable::updated(FunctionRef<Served(const Value& type)> served) const {
  const std::span<const Value> all = types.children();
  const auto newest = std::ranges::find_if(all, [&](const Value& type) { return served(type) != Served::kNo; });
  if (newest == all.end()) return {declared, types, in_use, true};
  const bool move = served(*newest) == Served::kYes || served(in_use) == Served::kNo;
  return {declared, types, move ? *newest : in_use, false};
}

std::vector<Value> VersionTable::awaited() const {
  const std::span<const Value> all = types.children();
  return {all.begin(), missing ? all.end() : std::ranges::find(all, in_use)};
}

bool VersionTable::is_served_offline(const Value& type, FunctionRef<bool(const Value& type)> at_hand) const {
  return !types.contains(type) || at_hand(type) ||
         (type == declared && std::ranges::none_of(types.children(), at_hand));
}

std::string not_served_message(const Value& types) {
  const Key newest(types.item(0), "", "");
  std::string text = fmt::format("the cluster does not serve {} in {}", newest.kind(), newest.api_version());
  for (size_t i = 1; i < types.size(); ++i) {
    const std::string_view version = types.item(i).item(0).str();
    text += fmt::format("{}{}", i + 1 == types.size() ? " or " : ", ", version.substr(version.find('/') + 1));
  }
  return text;
}

}  // namespace reckon
