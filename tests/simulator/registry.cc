#include "tests/simulator/registry.h"

#include <stdexcept>

#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon::sim {
namespace {

Value with_string_data_encoded(Value object) {
  for (const auto& [key, text] : object["stringData"].members())
    object = object.with_member("data", object["data"].with_member(key, base64_encode(text.str())));
  return object.with_member("stringData", {});
}

bool has_generation(const Key& key) { return !key.group().empty() && key.kind() != "Lease"; }

Value content(const Value& object) { return object.with_member("metadata", {}).with_member("status", {}); }

void set_or_erase(std::map<Key, Value>& objects, const Key& key, const Value& object) {
  if (object) {
    objects[key] = object;
  } else {
    objects.erase(key);
  }
}

}  // namespace

std::vector<Value> documents(std::string_view yaml_text) {
  Result<std::vector<Value>> parsed = parse_yaml_documents(yaml_text);
  if (!parsed) throw std::invalid_argument(parsed.error().message);
  return std::move(*parsed);
}

void Registry::serve(const Kind& kind) {
  for (const Kind& known : kinds_) {
    if (known.kind == kind.kind && known.api_version == kind.api_version) return;
  }
  kinds_.push_back(kind);
}

Key Registry::key_for(std::string_view api_version, std::string_view kind, std::string_view ns,
                      std::string_view name) const {
  for (const Kind& known : kinds_) {
    if (known.kind == kind && group_of(known.api_version) == group_of(api_version)) return {known, ns, name};
  }
  return {};
}

Key Registry::key_of(const Value& object) const {
  return key_for(object["apiVersion"].str(), object["kind"].str(), namespace_in(object), name_in(object));
}

Value Registry::get(const Key& key) const {
  const auto found = objects_.find(key);
  return found == objects_.end() ? Value() : found->second;
}

std::vector<Value> Registry::all(std::string_view kind, std::string_view ns) const {
  std::vector<Value> found;
  for (const auto& [key, object] : objects_) {
    if (key.kind() == kind && (ns.empty() || key.ns() == ns)) found.push_back(object);
  }
  return found;
}

Value Registry::find(std::string_view kind, std::string_view name, std::string_view ns) const {
  for (const auto& [key, object] : objects_) {
    if (key.name() == name && key.kind() == kind && (ns.empty() || key.ns() == ns)) return object;
  }
  return {};
}

Value Registry::put(Value object) {
  const Key key = key_of(object);
  if (!key) throw std::invalid_argument("no such kind is served: " + std::string(object["kind"].str()));
  const Value before = get(key);
  object = with_string_data_encoded(object).with_member("apiVersion", key.api_version());
  if (with_defaults) object = with_defaults(object);

  Value metadata = object["metadata"];
  for (const char* field : {"labels", "annotations", "finalizers", "ownerReferences"})
    metadata = metadata.with_member(field, metadata[field].unless_empty());
  for (const char* field : {"uid", "creationTimestamp", "resourceVersion", "generation"})
    metadata = metadata.with_member(field, before["metadata"][field]);
  if (!before) {
    metadata = metadata.with_member("uid", "uid-" + std::to_string(++world_.uids_made))
                   .with_member("creationTimestamp", format_time(World::kEpoch + world_.now()));
  }
  object = object.with_member("metadata", metadata);
  if (object == before) return object;

  const std::string version = std::to_string(revision() + 1);
  if (is_deleting(object) && !metadata["finalizers"]) {
    commit(key, before, {});
    return object;  // It was never stored, and has the old version.
  }
  if (has_generation(key) && (content(object) != content(before) || is_deleting(object) != is_deleting(before)))
    metadata = metadata.with_member("generation", metadata["generation"].integer() + 1);
  object = object.with_member("metadata", metadata.with_member("resourceVersion", version));
  commit(key, before, object);
  return object;
}

void Registry::remove(const Value& object) {
  const Value stored = get(key_of(object));
  if (!stored || is_deleting(stored)) return;
  put(stored.with("/metadata/deletionTimestamp", format_time(World::kEpoch + world_.now()))
          .with("/metadata/deletionGracePeriodSeconds", 0));
}

void Registry::commit(const Key& key, const Value& before, const Value& after) {
  set_or_erase(objects_, key, after);
  history_.push_back({key, before, after});
  if (changed) changed(Change(history_.back()));
}

std::map<Key, Value> Registry::snapshot(const Value& type, int64_t at_revision) const {
  std::map<Key, Value> found;
  for (const auto& entry : objects_) {
    if (entry.first.type() == type) found.insert(found.end(), entry);
  }
  for (int64_t undone = revision(); undone > at_revision; --undone) {
    if (const Change& change = change_to(undone); change.key.type() == type)
      set_or_erase(found, change.key, change.before);
  }
  return found;
}

void Registry::restore(int64_t to_revision) {
  for (; revision() > to_revision; history_.pop_back())
    set_or_erase(objects_, history_.back().key, history_.back().before);
}

}  // namespace reckon::sim
