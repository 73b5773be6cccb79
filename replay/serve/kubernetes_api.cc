#include "replay/serve/kubernetes_api.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "reckon/json.h"
#include "reckon/text.h"
#include "replay/history/kind_names.h"
#include "replay/serve/table.h"

namespace reckon {
namespace {

using Reply = KubernetesApi::Reply;

Reply found(const Value& body) { return {200, to_json(body)}; }

Reply no_such_path() {
  return KubernetesApi::refusal(404, "NotFound", "a history has objects only: no logs, metrics or other subresources");
}

// Typed clients, such as `kubectl describe`, refuse data that is not base64.
Value with_decodable_masks(const Value& object, std::string_view pattern) {
  return replace_parts(object, pattern, [](const Value& value) {
    return holds_mask(value) ? Value(base64_encode(value.str())) : value;
  });
}

std::string text_of(const Key& key, Value masked) {
  if (!masked) return {};
  if (key.type() == type_of(kSecret)) masked = with_decodable_masks(masked, "/data/*");
  if (key.type() == type_of(kConfigMap)) masked = with_decodable_masks(masked, "/binaryData/*");
  return to_json(masked.with_member("apiVersion", key.api_version()).with_member("kind", key.kind()));
}

}  // namespace

void KubernetesApi::show(const Moment& moment, const Redactor& redactor) {
  const std::scoped_lock lock(mutex_);
  std::map<Collection*, std::set<Name>> shown;
  for (const ObjectState* stored : moment.objects()) {
    const Key& key = stored->key;
    if (key.is_question() || !key.cluster().empty()) continue;
    Collection& collection = collection_for(key.type(), moment.settings());
    const Name name(key.ns(), key.name());
    shown[&collection].insert(name);
    store(collection, name, text_of(key, redactor.object(key, stored->object)));
  }
  for (auto& [api_version, resources] : versions_) {
    for (auto& [resource, collection] : resources) {
      std::vector<Name> gone;
      for (const auto& [name, text] : collection.objects) {
        if (!shown[&collection].contains(name)) gone.push_back(name);
      }
      for (const Name& name : gone) store(collection, name, "");
    }
  }
  add_builtin_kinds(moment.settings());
  now_ = moment.time();
  has_begun_ = true;
}

void KubernetesApi::set(const Key& key, const Value& masked, const EngineSettings& settings) {
  if (!key.cluster().empty()) return;
  const std::scoped_lock lock(mutex_);
  store(collection_for(key.type(), settings), Name(key.ns(), key.name()), text_of(key, masked));
}

void KubernetesApi::store(Collection& collection, const Name& name, std::string text) {
  const auto held = collection.objects.find(name);
  std::string before = held == collection.objects.end() ? "" : held->second;
  if (before == text) return;
  if (text.empty()) {
    collection.objects.erase(held);
  } else {
    collection.namespaced = !name.first.empty() || (!collection.objects.empty() && collection.namespaced);
    collection.objects[name] = text;
  }
  if (has_begun_) changes_.add({&collection, std::move(before), std::move(text)});
}

size_t KubernetesApi::objects() const {
  const std::shared_lock lock(mutex_);
  size_t count = 0;
  for (const auto& [api_version, resources] : versions_) {
    for (const auto& [resource, collection] : resources) count += collection.objects.size();
  }
  return count;
}

KubernetesApi::Collection& KubernetesApi::collection_for(const Value& type, const EngineSettings& settings) {
  const Key key(type, {}, {});
  const auto [entry, is_new] = versions_[std::string(key.api_version())].try_emplace(resource_of(type, settings));
  if (is_new)
    entry->second = {
        std::string(key.api_version()), std::string(key.kind()), to_json(short_names_of(type, settings)), true, {}};
  return entry->second;
}

// A kind without objects gets an empty list, which `kubectl describe` needs for Events and Pods. It is offered in no
// second version, where kubectl might look instead of the one that has the objects.
void KubernetesApi::add_builtin_kinds(const EngineSettings& settings) {
  const auto offer = [&](const Value& type, bool namespaced) {
    const Key key(type, {}, {});
    const std::string resource = resource_of(type, settings);
    const auto has_it = [&](const auto& version) {
      return group_of(version.first) == key.group() && version.second.contains(resource);
    };
    if (key.cluster().empty() && std::ranges::none_of(versions_, has_it))
      collection_for(type, settings).namespaced = namespaced;
  };
  for (const EngineSettings::KindInfo& kind : settings.kinds) offer(kind.type, kind.namespaced);
  for (const BuiltinKind& kind : builtin_kinds())
    offer(type_of(kind.group.empty() ? "v1" : fmt::format("{}/v1", kind.group), kind.kind),
          kind.scope == Scope::kNamespaced);
}

Reply KubernetesApi::refusal(int status, std::string_view reason, std::string_view message) {
  return {status, to_json(Value::object({{"apiVersion", "v1"},
                                         {"kind", "Status"},
                                         {"metadata", Value::object()},
                                         {"status", "Failure"},
                                         {"reason", reason},
                                         {"message", message},
                                         {"code", status}}))};
}

// By name.
Value KubernetesApi::groups() const {
  Value groups = Value::object();
  for (const auto& [api_version, resources] : versions_) {
    const std::string_view name = group_of(api_version);
    if (name.empty()) continue;
    const Value version =
        Value::object({{"groupVersion", api_version}, {"version", api_version.substr(name.size() + 1)}});
    const Value group = groups[name].or_else(
        Value::object({{"apiVersion", "v1"}, {"kind", "APIGroup"}, {"name", name}, {"preferredVersion", version}}));
    groups = groups.with_member(name, group.with_member("versions", group["versions"].appended(version)));
  }
  return groups;
}

Value KubernetesApi::resource_list(std::string_view api_version, const Resources& resources) {
  std::vector<Value> listed;
  for (const auto& [name, collection] : resources) {
    const bool in_all = (api_version == "v1" && (name == "pods" || name == "services")) || api_version == "batch/v1" ||
                        (api_version == "apps/v1" && name != "controllerrevisions");
    listed.push_back(Value::object({{"name", name},
                                    {"singularName", to_lower(collection.kind)},
                                    {"kind", collection.kind},
                                    {"namespaced", collection.namespaced},
                                    {"shortNames", parse_json(collection.short_names).value_or(Value())},
                                    {"categories", in_all ? Value::array({"all"}) : Value()},
                                    {"verbs", Value::array({"get", "list", "watch"})}}));
  }
  return Value::object({{"apiVersion", "v1"},
                        {"kind", "APIResourceList"},
                        {"groupVersion", api_version},
                        {"resources", Value::array(listed)}});
}

Reply KubernetesApi::get(std::string_view path, const Query& query, std::string_view accept) const {
  std::vector<std::string_view> steps = split(path, '/');
  std::erase(steps, std::string_view());
  const std::shared_lock lock(mutex_);
  // A history does not know its cluster's version, but some clients will not start without an answer.
  if (path == "/version")
    return found(Value::object({{"major", "0"}, {"minor", "0"}, {"gitVersion", "v0.0.0+reckon"}}));
  if (steps.empty() || (steps[0] != "api" && steps[0] != "apis")) return no_such_path();
  const bool core = steps[0] == "api";
  if (steps.size() == 1) {
    return found(
        core ? Value::object({{"kind", "APIVersions"}, {"versions", Value::array({"v1"})}})
             : Value::object(
                   {{"apiVersion", "v1"}, {"kind", "APIGroupList"}, {"groups", Value::array(groups().children())}}));
  }
  if (!core && steps.size() == 2) return groups()[steps[1]] ? found(groups()[steps[1]]) : no_such_path();
  const auto version = versions_.find(core ? std::string(steps[1]) : fmt::format("{}/{}", steps[1], steps[2]));
  if (version == versions_.end()) return no_such_path();
  const std::span<const std::string_view> rest = std::span(steps).subspan(core ? 2 : 3);
  if (rest.empty()) return found(resource_list(version->first, version->second));
  return read(version->second, rest, query, accept);
}

// `steps` is [watch] [namespaces NAMESPACE] RESOURCE [NAME [status]].
Reply KubernetesApi::read(const Resources& resources, std::span<const std::string_view> steps, const Query& query,
                          std::string_view accept) const {
  const bool is_watch = steps[0] == "watch" || is_on(query, "watch");
  if (steps[0] == "watch") steps = steps.subspan(1);
  if (steps.empty()) return no_such_path();
  std::string ns;
  if (steps.size() > 2 && steps[0] == "namespaces" && steps[2] != "status") {
    ns = steps[1];
    steps = steps.subspan(2);
  }
  const auto resource = resources.find(steps[0]);
  if (resource == resources.end() || steps.size() > 3 || (steps.size() == 3 && steps[2] != "status"))
    return no_such_path();
  const Collection& collection = resource->second;
  const Result<ListOptions> selection = ListOptions::parse(ns, steps.size() > 1 ? steps[1] : "", query, accept);
  if (!selection) return refusal(400, "BadRequest", selection.error().text());
  if (is_watch) return watch(collection, *selection, query);

  if (steps.size() > 1) {
    const auto named = collection.objects.find({ns, std::string(steps[1])});
    if (named == collection.objects.end()) return missing(collection, steps[0], steps[1]);
    if (!selection->as_table) return {200, named->second};
  }
  const std::vector<Value> items = selected(collection, *selection);
  const Value metadata = Value::object({{"resourceVersion", std::to_string(changes_.revision())}});
  const Key type(type_of(collection.api_version, collection.kind), {}, {});
  if (selection->as_table)
    return found(table_of(type, items, now_, selection->with_whole_objects).with_member("metadata", metadata));
  return found(Value::object({{"apiVersion", collection.api_version},
                              {"kind", collection.kind + "List"},
                              {"metadata", metadata},
                              {"items", Value::array(items)}}));
}

std::vector<Value> KubernetesApi::selected(const Collection& collection, const ListOptions& selection) {
  std::vector<Value> items;
  for (auto entry = collection.objects.lower_bound({selection.ns, ""}); entry != collection.objects.end(); ++entry) {
    const auto& [ns, name] = entry->first;
    if (!selection.ns.empty() && ns != selection.ns) break;
    if (!selection.name.empty() && name != selection.name) continue;
    if (const Value object = selection.object_in(entry->second)) items.push_back(object);
  }
  return items;
}

// After any 404, kubectl asks for the Namespace, and blames that if it gets another.
Reply KubernetesApi::missing(const Collection& collection, std::string_view resource, std::string_view name) const {
  const auto has_objects_there = [&](const auto& version) {
    return std::ranges::any_of(version.second, [&](const auto& other) {
      const auto first = other.second.objects.lower_bound({std::string(name), ""});
      return first != other.second.objects.end() && first->first.first == name;
    });
  };
  if (collection.kind == kNamespace.kind && std::ranges::any_of(versions_, has_objects_there))
    return refusal(410, "Gone",
                   fmt::format("the history has objects in namespace \"{}\", but not the Namespace itself", name));
  return refusal(404, "NotFound", fmt::format("{} \"{}\" not found", resource, name));
}

}  // namespace reckon
