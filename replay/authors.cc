#include "replay/authors.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/engine/rivals.h"
#include "core/value/pointer.h"

namespace reckon {
namespace {

bool is_within_any(std::string_view pointer, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return is_within(pointer, part) || is_within(part, pointer); });
}

// The server ignores the rest of such a request.
bool may_change(const Value& actor, std::string_view pointer) {
  const std::string_view subresource = actor.member("subresource").str();
  if (asks_for_deletion(actor)) {
    return is_within_any(pointer,
                         {"/metadata/deletionTimestamp", "/metadata/deletionGracePeriodSeconds", "/metadata/finalizers",
                          "/status/conditions/[type=DisruptionTarget]", "/status/conditions/[type=Terminating]"}) ||
           (actor["verb"] == "delete" && !actor["unseen"] && pointer == "/status/phase");
  }
  if (subresource == "status" || subresource == "approval") return is_within_any(pointer, {"/status", "/metadata"});
  if (subresource == "finalize") return is_within_any(pointer, {"/spec/finalizers", "/metadata"});
  if (subresource == "ephemeralcontainers") return is_within_any(pointer, {"/spec/ephemeralContainers"});
  return true;
}

// A path and a pointer may spell a list's item in different ways.
bool names_field(const Value& paths, const Value& before, const Value& after, std::string_view pointer) {
  return std::ranges::any_of(paths.children(), [&](const Value& path) {
    const auto holds = [&](const Value& object) {
      return object.at(path.str()) && object.with(path.str(), Value::array({path})).at(pointer) != object.at(pointer);
    };
    return holds(before) || holds(after);
  });
}

// For a change that is not this request's. managedFields may tie it to one of the writes that are known only by name.
Author unseen_author(const Value& manager, const Value& actor) {
  Value users;
  for (const Value& request : actor["unseen"].items()) {
    if ((request["manager"] == manager || request.empty()) && !users.contains(request["user"].or_else("")))
      users = users.appended(request["user"].or_else(""));
  }
  return {manager, manager && users.size() == 1 ? users.item(0).unless_empty() : Value(), {}};
}

// For a change that may be this request's, or that of a write before it.
Author author_after_gap(const Value& manager, const Value& actor) {
  const Author author = author_from_actor(actor);
  if (manager && manager != author.manager) return unseen_author(manager, actor);
  const auto is_no_other = [&](const Value& request) {
    return request["user"] == author.user || (manager && request["manager"] && request["manager"] != manager);
  };
  const bool certain = !actor["unseen"].empty() && std::ranges::all_of(actor.member("unseen").children(), is_no_other);
  return certain ? author : Author{manager, {}, {}};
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

bool asks_for_deletion(const Value& actor) {
  return actor["verb"].str().starts_with("delete") || actor["subresource"] == "eviction";
}

Author author_of(const Value& before, const Value& after, std::string_view pointer, const Value& actor) {
  Author author = author_from_actor(actor);
  const Value manager = manager_of(before, after, pointer);
  if (!pointer.empty() && after) {
    if (is_within(pointer, "/metadata/deletionTimestamp") && !asks_for_deletion(actor)) return {};
    if (!may_change(actor, pointer)) return unseen_author(manager, actor);
    if (actor["unseen"] && !asks_for_deletion(actor) && !names_field(actor["paths"], before, after, pointer))
      return author_after_gap(manager, actor);
    // These leave managedFields as they are.
    if (actor["inferred"] || asks_for_deletion(actor) || actor["subresource"] == "binding") return author;
    // The request brought this version, but the history may lack the one in which another manager set the field.
    if (manager && author.manager && manager != author.manager && manager.str().find(", ") == std::string_view::npos)
      return {manager, {}, {}};
  }
  author.manager = author.manager.or_else(manager);
  return author;
}

Value without_bookkeeping(const Value& object) {
  return object.without(kManagedFields).without("/metadata/resourceVersion").without("/metadata/generation");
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

std::string unless_by(const Author& author, const Author& heading) {
  if (author == heading) return {};
  return fmt::format(" by {}", author.known() ? author.to_string() : kUnnamedWriter);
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
