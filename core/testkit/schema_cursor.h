// Walks the structural schemas of CRDs, one step of a path at a time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reckon/value.h"

namespace reckon {

// The fields of `metadata`, which no CRD lists.
Value object_meta_schema();

// Every schema that the steps so far may have led to: a wildcard leads to several, and so do several CRDs.
class SchemaCursor {
 public:
  // At the root of an object that fits any of `schemas`. With none, all is known but what `object_meta` lacks.
  SchemaCursor(const Value& schemas, Value object_meta);

  // False after a step that no schema has.
  explicit operator bool() const { return !schemas_.empty(); }

  SchemaCursor member(std::string_view name) const;
  SchemaCursor items() const;
  SchemaCursor step(std::string_view step) const;          // Of a pointer: see Value.
  SchemaCursor pattern_step(std::string_view step) const;  // Of a pattern: see Use.

  // For a step that leads nowhere: `has no field "sise"; did you mean "size"?`
  std::string why_not(std::string_view step) const;

 private:
  SchemaCursor() = default;

  SchemaCursor nowhere() const;
  void add(const Value& schema);
  void add_children_of(const Value& schema);
  SchemaCursor children() const;
  SchemaCursor descendants() const;  // And itself.
  std::string lacks_field(std::string_view name) const;

  std::vector<Value> schemas_;
  Value object_meta_;
};

}  // namespace reckon
