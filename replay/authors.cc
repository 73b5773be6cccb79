#include "replay/authors.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/value/pointer.h"

namespace reckon {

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
