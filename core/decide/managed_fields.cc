#include "core/decide/managed_fields.h"

#include <algorithm>
#include <string>

#include "reckon/function_ref.h"
#include "reckon/json.h"
#include "reckon/pointer.h"
#include "reckon/text.h"

namespace reckon {
namespace {

// A list item is `k:` and its key fields, or `v:` and its value.
Value fields_of_item(const Value& fields, const Value& item) {
  for (const auto& [name, inner] : fields.members()) {
    if (!name.starts_with("k:") && !name.starts_with("v:")) continue;
    const Value key = parse_json(name.substr(2)).value_or(Value());
    bool fits = name.starts_with("v:") ? key == item : key.is_object();
    for (const auto& [field, wanted] : key.members()) fits = fits && item[field] == wanted;
    if (fits) return inner;
  }
  return {};
}

bool owns(Value fields, Value object, std::string_view pointer) {
  if (fields.empty()) return false;
  while (!pointer.empty()) {
    // An empty set owns a list or an atomic map whole.
    if (fields.empty()) return true;
    const std::string_view step = pop_step(pointer);
    const Value child = step_into(object, step);
    fields = object.is_array() ? fields_of_item(fields, child) : fields["f:" + unescape_step(step)];
    if (!fields) return false;
    object = child;
  }
  return true;
}

// Losing a field to someone else changes an entry, but not its time.
bool has_written(const Value& entry, const Value& before) {
  const Value stamp = entry.without("/fieldsV1");
  const Value earlier = before.at(kManagedFields);
  return std::ranges::none_of(earlier.children(), [&](const Value& old) { return old.without("/fieldsV1") == stamp; });
}

void narrow(std::vector<Value>& entries, FunctionRef<bool(const Value&)> keep) {
  if (entries.size() > 1 && std::ranges::any_of(entries, keep))
    std::erase_if(entries, [&](const Value& entry) { return !keep(entry); });
}

}  // namespace

std::vector<Value> owners_of(const Value& object, std::string_view pointer) {
  std::vector<Value> owners;
  for (const Value& entry : object.at(kManagedFields).items()) {
    if (owns(entry["fieldsV1"], object, pointer)) owners.push_back(entry);
  }
  return owners;
}

Value manager_of(const Value& before, const Value& after, std::string_view pointer) {
  const Value now = after.at(pointer);
  std::vector<Value> entries = now ? owners_of(after, pointer) : std::vector<Value>();
  const Value old = before.at(pointer);
  const bool shrank = !now || (now.is_array() && now.size() < old.size());
  if (shrank) {
    // Nobody owns what is gone, so only a fresh entry tells who took it.
    entries.clear();
    for (const Value& entry : after.at(kManagedFields).items()) {
      if (has_written(entry, before)) entries.push_back(entry);
    }
  }
  const Value earlier = before.at(kManagedFields);
  narrow(entries, [&](const Value& entry) { return has_written(entry, before); });
  narrow(entries, [&](const Value& entry) { return !earlier.contains(entry); });
  std::vector<std::string> names;
  for (const Value& entry : entries) {
    const std::string name(entry["manager"].str());
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return Value(join(names, ", ")).unless_empty();
}

}  // namespace reckon
