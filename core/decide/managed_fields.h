// What managedFields tell of who set a field.
#pragma once

#include <string_view>
#include <vector>

#include "reckon/value.h"

namespace reckon {

constexpr std::string_view kManagedFields = "/metadata/managedFields";

// The entries that own the field, or a part of it.
std::vector<Value> owners_of(const Value& object, std::string_view pointer);

// The managers that made the field differ between two successive versions, separated by ", "; or absent.
Value manager_of(const Value& before, const Value& after, std::string_view pointer);

}  // namespace reckon
