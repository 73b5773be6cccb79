#pragma once

#include <string>
#include <string_view>

#include "controllers/telemetry/progress.h"

namespace reckon::telemetry {

enum class Profile : uint8_t { kPublic, kInternal };

// Ensures the Certificate. Returns its Secret, or an absent object if the pass must stop.
Object issue(Progress& progress, const std::string& name, Profile profile, const Value& dns_names,
             const Value& labels = Value::object());

// As issue(), for the names by which pods reach a Service.
Object issue_for_service(Progress& progress, const Object& service, Profile profile);

// Checks a key pair that the user brings.
Step check_custom_secret(Progress& progress, std::string_view name);

// Fails unless the Secret has this key.
Step require_key(Progress& progress, const Object& secret, std::string_view key);

}  // namespace reckon::telemetry
