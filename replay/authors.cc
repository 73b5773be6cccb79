#include "replay/authors.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/value/json.h"
#include "core/value/pointer.h"

namespace reckon {
namespace {

constexpr std::string_view kManagedFields = "/metadata/managedFields";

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

}  // namespace

std::string Author::to_string() const {
  if (manager && user && manager != user) return fmt::format("{} (user {})", manager.str(), user.str());
  return std::string(manager.or_else(user).or_else(user_agent).str());
}

Value Author::to_value() const {
  return Value::object({{"manager", manager}, {"user", user}, {"userAgent", user_agent}});
}

Author author_from_actor(const Value& actor) {
  return {actor["manager"].unless_empty(), actor["user"].unless_empty(), actor["userAgent"].unless_empty()};
}

std::vector<Value> owners_of(const Value& object, std::string_view pointer) {
  std::vector<Value> owners;
  for (const Value& entry : object.at(kManagedFields).items()) {
    if (owns(entry["fieldsV1"], object, pointer)) owners.push_back(entry);
  }
  return owners;
}

Author author_of(const Value& before, const Value& after, std::string_view pointer, const Value& actor) {
  Author author = author_from_actor(actor);
  const Value manager = manager_of(before, after, pointer);
  // The request brought this version, but the history may lack the one in which another manager set the field.
  if (manager && author.manager && manager != author.manager && !pointer.empty() &&
      manager.str().find(", ") == std::string_view::npos) {
    return {manager, {}, {}};
  }
  author.manager = author.manager.or_else(manager);
  return author;
}

bool is_bookkeeping(std::string_view pointer) {
  return is_within(pointer, kManagedFields) || pointer == "/metadata/resourceVersion" ||
         pointer == "/metadata/generation";
}

std::vector<FieldChange> field_changes(const Key& key, const Value& before, const Value& after, const Value& actor,
                                       const Redactor& redactor) {
  std::vector<FieldChange> changes;
  for (Difference& difference :
       redactor.differences(key, before.without(kManagedFields), after.without(kManagedFields))) {
    if (is_bookkeeping(difference.pointer)) continue;
    Author author = author_of(before, after, difference.pointer, actor);
    changes.push_back({std::move(difference), std::move(author)});
  }
  return changes;
}

Author main_author(const std::vector<FieldChange>& changes) {
  const auto known = std::ranges::find_if(changes, [](const FieldChange& change) { return change.author.known(); });
  return known == changes.end() ? Author() : known->author;
}

Value change_value(const FieldChange& change) {
  return change.author.to_value()
      .with_member("pointer", change.difference.pointer)
      .with_member("before", change.difference.before)
      .with_member("after", change.difference.after);
}

}  // namespace reckon
