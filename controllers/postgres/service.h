// The Services of Clusters and Poolers, which people may shape with a template.
#pragma once

#include "reckon/plan.h"

namespace reckon::postgres {

// A template's spec with this selector, and with the port unless it has one of that name or number.
Value service_spec(const Value& wishes, const Value& port, const Value& selector);

// Sets what the spec has and removes what it had before. What the API server allocated stays.
void set_service_spec(Change& service, const Value& spec);

// Whether the Service was last given another spec.
bool service_spec_has_changed(const Object& service, const Value& spec);

}  // namespace reckon::postgres
