#include "core/testkit/schema_cursor.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "reckon/pointer.h"
#include "reckon/text.h"
#include "reckon/yaml.h"

namespace reckon {
namespace {

constexpr std::string_view kPreserves = "x-kubernetes-preserve-unknown-fields";
constexpr std::string_view kEmbedded = "x-kubernetes-embedded-resource";

constexpr std::string_view kObjectMeta = R"(
properties:
  annotations: {additionalProperties: {}}
  creationTimestamp: {}
  deletionGracePeriodSeconds: {}
  deletionTimestamp: {}
  finalizers: {items: {}}
  generateName: {}
  generation: {}
  labels: {additionalProperties: {}}
  managedFields:
    items:
      properties:
        {apiVersion: {}, fieldsType: {}, fieldsV1: {x-kubernetes-preserve-unknown-fields: true}, manager: {},
         operation: {}, subresource: {}, time: {}}
  name: {}
  namespace: {}
  ownerReferences:
    items: {properties: {apiVersion: {}, blockOwnerDeletion: {}, controller: {}, kind: {}, name: {}, uid: {}}}
  resourceVersion: {}
  selfLink: {}
  uid: {}
)";

Value anything() { return Value::object({{kPreserves, true}}); }

// With the fields that the API server keeps for every resource, whatever its schema says.
Value as_resource(const Value& schema, const Value& object_meta) {
  return schema.with("/properties/apiVersion", Value::object())
      .with("/properties/kind", Value::object())
      .with("/properties/metadata", object_meta);
}

// Of the members that `properties` does not name. Absent if they are pruned.
Value other_members(const Value& schema) {
  if (schema["items"]) return {};
  Value additional = schema["additionalProperties"];
  if (additional.is_object()) return additional;
  return additional.is_true() || schema[kPreserves].is_true() ? anything() : Value();
}

Value item_schema(const Value& schema) {
  Value items = schema["items"];
  if (!schema[kPreserves].is_true()) return items;
  if (items) return items.with_member(kPreserves, true);  // Pruning passes it on from a list to its items.
  return schema["type"] == "object" || schema["properties"] ? Value() : anything();
}

bool is_index(std::string_view step) {
  return !step.empty() && step.find_first_not_of("0123456789") == std::string_view::npos;
}

// "type" of `[type=Ready]`.
std::string_view picking_field(std::string_view step) { return step.substr(1, step.find('=') - 1); }

// Levenshtein's.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i)
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)}));
  }
  return row.back();
}

}  // namespace

Value object_meta_schema() { return parse_yaml(kObjectMeta).value(); }

SchemaCursor::SchemaCursor(const Value& schemas, Value object_meta) : object_meta_(std::move(object_meta)) {
  for (const Value& schema : schemas.items()) add(as_resource(schema, object_meta_));
  if (schemas.empty()) add(as_resource(anything(), object_meta_));
}

SchemaCursor SchemaCursor::nowhere() const {
  SchemaCursor cursor;
  cursor.object_meta_ = object_meta_;
  return cursor;
}

void SchemaCursor::add(const Value& schema) {
  if (!schema) return;
  const Value whole = schema[kEmbedded].is_true() ? as_resource(schema, object_meta_) : schema;
  if (std::ranges::find(schemas_, whole) == schemas_.end()) schemas_.push_back(whole);
}

void SchemaCursor::add_children_of(const Value& schema) {
  for (const Value& property : schema.member("properties").children()) add(property);
  add(other_members(schema));
  add(item_schema(schema));
}

SchemaCursor SchemaCursor::member(std::string_view name) const {
  SchemaCursor next = nowhere();
  for (const Value& schema : schemas_) {
    const Value& named = schema.member("properties").member(name);
    next.add(named ? named : other_members(schema));
  }
  return next;
}

SchemaCursor SchemaCursor::items() const {
  SchemaCursor next = nowhere();
  for (const Value& schema : schemas_) next.add(item_schema(schema));
  return next;
}

SchemaCursor SchemaCursor::children() const {
  SchemaCursor next = nowhere();
  for (const Value& schema : schemas_) next.add_children_of(schema);
  return next;
}

SchemaCursor SchemaCursor::descendants() const {
  SchemaCursor all = *this;
  for (size_t i = 0; i < all.schemas_.size(); ++i) all.add_children_of(Value(all.schemas_[i]));  // Adding moves them.
  return all;
}

SchemaCursor SchemaCursor::step(std::string_view step) const {
  if (picks_item(step)) return items().member(picking_field(step)) ? items() : nowhere();
  SchemaCursor next = member(unescape_step(step));
  if (!is_index(step)) return next;
  for (const Value& schema : schemas_) next.add(item_schema(schema));
  return next;
}

SchemaCursor SchemaCursor::pattern_step(std::string_view step) const {
  if (step == "*") return children();
  if (step == "**") return descendants();
  if (!picks_item(step) || !picking_field(step).ends_with('!')) return this->step(step);
  return this->step(std::string(step).erase(step.find('=') - 1, 1));
}

std::string SchemaCursor::why_not(std::string_view step) const {
  const bool has_fields = std::ranges::any_of(schemas_, [](const Value& schema) { return !schema["items"]; });
  if (!items() && (picks_item(step) || is_index(step))) return fmt::format("is no list, so it has no item {}", step);
  if (picks_item(step)) {
    std::string_view field = picking_field(step);
    if (field.ends_with('!')) field.remove_suffix(1);
    if (items().member(field)) return fmt::format("has no item {}: only a pattern can say !=", step);
    return fmt::format("has no item {}: an item {}", step, items().lacks_field(field));
  }
  return has_fields ? lacks_field(unescape_step(step)) : fmt::format("is a list, so it has no field \"{}\"", step);
}

std::string SchemaCursor::lacks_field(std::string_view name) const {
  std::string_view closest;
  size_t least = std::max<size_t>(2, name.size() / 3) + 1;  // Anything further off is another word.
  for (const Value& schema : schemas_) {
    for (const auto& [known, property] : schema.member("properties").members()) {
      const size_t distance = edit_distance(to_lower(name), to_lower(known));
      if (distance >= least) continue;
      least = distance;
      closest = known;
    }
  }
  if (closest.empty()) return fmt::format("has no field \"{}\"", name);
  return fmt::format(R"(has no field "{}"; did you mean "{}"?)", name, closest);
}

}  // namespace reckon
