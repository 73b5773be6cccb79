#include "replay/import/kind_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/value/json.h"
#include "replay/kinds.h"

namespace reckon {
namespace {

// Far more than any cluster has. It keeps a file of made-up kinds from making the import slow.
constexpr size_t kMostKinds = 5000;

}  // namespace

void KindNames::learn(const Fact& fact) {
  if (fact.kind.empty() || fact.body.empty() || settings_.kinds.size() >= kMostKinds) return;
  Settings::KindInfo& kind = settings_.kind_entry(type_of(fact.api_version, fact.kind));
  if (!fact.resource.empty()) kind.resource = fact.resource;
  if (!fact.ns.empty() || !fact.uid.empty()) kind.namespaced = !fact.ns.empty();  // A manifest may leave it out.
  if (!kind.resource) kind.resource = resource_of(kind.type, settings_);
  if (fact.kind == "CustomResourceDefinition") learn_definition(parse_json(fact.body).value_or(Value())["spec"]);
}

void KindNames::learn_definition(const Value& spec) {
  const Value& names = spec.member("names");
  for (const Value& version : spec["versions"].items()) {
    if (settings_.kinds.size() >= kMostKinds || names["plural"].str().empty()) return;
    const std::string api_version = fmt::format("{}/{}", spec["group"].str(), version["name"].str());
    Settings::KindInfo& kind = settings_.kind_entry(type_of(api_version, names["kind"].str()));
    kind.resource = names["plural"];
    kind.short_names = names["shortNames"];
    kind.namespaced = spec["scope"] != "Cluster";
  }
}

std::string KindNames::kind_of(std::string_view group, const std::string& resource) const {
  if (const BuiltinKind* builtin = find_builtin_resource(group, resource)) return std::string(builtin->kind);
  for (const Settings::KindInfo& kind : settings_.kinds) {
    const Key key(kind.type, {}, {});
    if (kind.resource.str() == resource && key.group() == group) return std::string(key.kind());
  }
  return resource;
}

Settings KindNames::settings() const {
  Settings settings = settings_;
  std::ranges::sort(settings.kinds, [](const auto& a, const auto& b) { return compare(a.type, b.type) < 0; });
  return settings;
}

void KindNames::complete(Fact& fact) {
  if (!fact.kind.empty() || fact.resource.empty()) return;
  if (kinds_.size() > kMostKinds) kinds_.clear();
  const auto [entry, is_new] = kinds_.try_emplace({fact.api_version, fact.resource});
  if (is_new) entry->second = kind_of(group_of(fact.api_version), fact.resource);
  fact.kind = entry->second;
}

}  // namespace reckon
