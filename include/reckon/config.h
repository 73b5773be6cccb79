// From the ConfigKeys that controllers declare to Settings::config.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "reckon/controller.h"
#include "reckon/result.h"

namespace reckon {

// In the order of declaration. Of keys with one name, the first counts.
std::vector<ConfigKey> config_keys(std::span<const Controller> controllers);

// An object with the default of every key that has one.
Value default_config(std::span<const Controller> controllers);

// Empty text gives absent. An error says what is expected, and neither names the key nor quotes the text.
Result<Value> parse_config_value(const ConfigKey& key, std::string_view text);

}  // namespace reckon
