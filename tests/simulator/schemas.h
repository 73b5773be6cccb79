// Edits that follow from the OpenAPI schemas of CRDs.
#pragma once

#include <string>

#include "reckon/value.h"
#include "tests/simulator/world.h"

namespace reckon::sim {

// Adds the CRDs in a YAML file, or in those below a folder, to `known`. Throws if it finds none.
Value read_schemas(const std::string& path, Value known = {});

// Absent unless the object's version has a schema that names fields of `spec`.
Value spec_schema(const Value& schemas, const Value& object);

// With one field, at any depth, set or removed. Types, enums, numeric bounds and `required` are kept to; patterns,
// lengths and CEL rules are not.
Value with_one_edit(World& world, const Value& schema, const Value& object);

}  // namespace reckon::sim
