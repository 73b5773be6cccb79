#include "core/state/settings.h"

#include <algorithm>
#include <functional>

namespace reckon {
namespace {

template <typename T, typename Convert>
Value array_of(const std::vector<T>& things, Convert convert) {
  std::vector<Value> items;
  items.reserve(things.size());
  for (const T& thing : things) items.emplace_back(convert(thing));
  return Value::array(items);
}

std::vector<Value> items_of(const Value& array) { return {array.children().begin(), array.children().end()}; }

Value with_patterns(Value patterns, const std::vector<std::string_view>& more) {
  for (const std::string_view pattern : more) {
    if (!patterns.contains(pattern)) patterns = patterns.appended(pattern);
  }
  return patterns;
}

Value controller_to_value(const EngineSettings::ControllerInfo& controller) {
  const auto key_to_value = [](const Key& key) { return Value::array({key.type(), key.ns_value(), key.name_value()}); };
  return Value::object(
      {{"name", controller.name},
       {"primaries", Value::array(controller.primaries)},
       {"fixed", array_of(controller.fixed, key_to_value)},
       {"eager", Value::array(controller.eager)},
       {"versions", array_of(controller.versions, std::mem_fn(&VersionTable::to_value)).unless_empty()}});
}

Value kind_to_value(const EngineSettings::KindInfo& kind) {
  return Value::object({{"type", kind.type},
                        {"resource", kind.resource},
                        {"shortNames", kind.short_names},
                        {"namespaced", kind.namespaced},
                        {"whole", kind.whole},
                        {"sensitive", kind.sensitive},
                        {"dropped", kind.dropped}});
}

void describe(const Use& use, EngineSettings::KindInfo& kind) {
  kind.resource = use.kind.resource;
  kind.namespaced = use.kind.scope == Scope::kNamespaced;
  kind.sensitive = with_patterns(kind.sensitive, use.sensitive);
  // A kind that loses even its version is thinned to keep the log quiet, not to hide anything.
  const bool thinned = std::ranges::count(use.dropped, "/metadata/resourceVersion") != 0;
  if (!thinned) kind.sensitive = with_patterns(kind.sensitive, use.dropped);
}

}  // namespace

void EngineSettings::ControllerInfo::use_version(VersionTable& table, const Value& type) {
  const Value before = std::exchange(table.in_use, type);
  std::ranges::replace(primaries, before, type);
  std::ranges::replace(eager, before, type);
  for (Key& key : fixed) {
    if (key.type() == before) key = {type, key.ns_value(), key.name_value()};
  }
}

void EngineSettings::add_kinds_of(std::span<const Controller> declaring) {
  for (const Controller& controller : declaring) {
    for (const Use& use : controller.uses) {
      for (const VersionTable table = VersionTable::of(use.kind); const Value& type : table.types.children())
        describe(use, kind_entry(type));
    }
  }
}

void EngineSettings::add_controllers(std::span<const Controller> added) {
  add_kinds_of(added);
  for (const Controller& controller : added) {
    ControllerInfo& info = controllers.emplace_back();
    info.name = controller.name;
    for (const Reconciler& reconciler : controller.reconcilers) {
      if (reconciler.fixed_name.empty()) {
        kind_entry(info.primaries.emplace_back(type_of(reconciler.kind))).whole = true;
      } else {
        info.fixed.emplace_back(reconciler.kind, config[reconciler.fixed_namespace_setting].str(),
                                reconciler.fixed_name);
      }
    }
    for (const Use& use : controller.uses) {
      VersionTable table = VersionTable::of(use.kind);
      const bool whole = use.watch == Watch::kAll || use.watch == Watch::kAllOnDemand || table.types.size() > 1;
      for (const Value& type : table.types.children()) {
        KindInfo& kind = kind_entry(type);
        kind.whole |= whole;
        kind.dropped = with_patterns(kind.dropped, use.dropped);
      }
      table.in_use = table.declared;
      if (use.watch == Watch::kAll) info.eager.push_back(table.declared);
      if (whole) info.use_version(info.versions.emplace_back(table), table.types.item(0));
    }
  }
}

EngineSettings::KindInfo& EngineSettings::kind_entry(const Value& type) {
  const auto found = std::ranges::find(kinds, type, &KindInfo::type);
  if (found != kinds.end()) return *found;
  kinds.emplace_back().type = type;
  return kinds.back();
}

const EngineSettings::KindInfo* EngineSettings::find_kind(const Value& type) const {
  const auto found = std::ranges::find(kinds, type, &KindInfo::type);
  return found == kinds.end() ? nullptr : &*found;
}

const EngineSettings::ControllerInfo* EngineSettings::find_controller(const Value& name) const {
  const auto found = std::ranges::find(controllers, name, &ControllerInfo::name);
  return found == controllers.end() ? nullptr : &*found;
}

bool EngineSettings::is_served_offline(const Value& type, FunctionRef<bool(const Value& type)> at_hand) const {
  return std::ranges::all_of(controllers, [&](const ControllerInfo& controller) {
    return std::ranges::all_of(controller.versions,
                               [&](const VersionTable& table) { return table.is_served_offline(type, at_hand); });
  });
}

bool EngineSettings::in_scope(const Key& key) const {
  return namespaces.empty() || key.ns().empty() || std::ranges::find(namespaces, key.ns()) != namespaces.end();
}

Source EngineSettings::source_for(const Key& key, const Value& selector) const {
  const KindInfo* kind = find_kind(key.type());
  if (kind == nullptr || !kind->whole || !in_scope(key)) return Source(key, selector.str());
  if (!namespaces.empty()) return Source(Key(key.type(), key.ns_value(), ""));
  if (!kind->everywhere) kind->everywhere = Source(Key(key.type(), "", ""));
  return kind->everywhere;
}

std::vector<Source> EngineSettings::whole_sources(const Value& type) const {
  const KindInfo* kind = find_kind(type);
  if (namespaces.empty() || kind == nullptr || !kind->namespaced) return {Source(Key(type, "", ""))};
  std::vector<Source> sources;
  sources.reserve(namespaces.size());
  for (const std::string& ns : namespaces) sources.emplace_back(Key(type, ns, ""));
  return sources;
}

Value EngineSettings::to_value() const {
  return Value::object({{"version", version},
                        {"clusterUid", cluster_uid},
                        {"shadow", shadow},
                        {"namespaces", array_of(namespaces, [](const std::string& ns) { return Value(ns); })},
                        {"watchFilter", watch_filter},
                        {"config", config},
                        {"secretConfigKeys", secret_config_keys},
                        {"controllers", array_of(controllers, controller_to_value)},
                        {"kinds", array_of(kinds, kind_to_value)},
                        {"recorded", array_of(recorded, [](const Source& source) { return source.value(); })}});
}

EngineSettings EngineSettings::from_value(const Value& value) {
  EngineSettings settings;
  settings.version = value["version"].str();
  settings.cluster_uid = value["clusterUid"].str();
  settings.shadow = value["shadow"].is_true();
  for (const Value& ns : value["namespaces"].items()) settings.namespaces.emplace_back(ns.str());
  settings.watch_filter = value["watchFilter"].str();
  settings.config = value["config"];
  settings.secret_config_keys = value["secretConfigKeys"];
  for (const Value& controller : value["controllers"].items()) {
    ControllerInfo& info = settings.controllers.emplace_back();
    info = {controller["name"], items_of(controller["primaries"]), {}, items_of(controller["eager"])};
    for (const Value& key : controller["fixed"].items()) info.fixed.emplace_back(key.item(0), key.item(1), key.item(2));
    for (const Value& table : controller["versions"].items()) info.versions.push_back(VersionTable::from_value(table));
  }
  for (const Value& kind : value["kinds"].items()) {
    settings.kinds.push_back({kind["type"], kind["resource"], kind["shortNames"], kind["namespaced"].is_true(),
                              kind["whole"].is_true(), kind["sensitive"], kind["dropped"]});
  }
  for (const Value& source : value["recorded"].items()) settings.recorded.emplace_back(source);
  return settings;
}

}  // namespace reckon
