// The flags that controllers declare with their settings.
#pragma once

#include "adapters/cli/command.h"

namespace reckon {

// `flags`, and then those of the built-in controllers.
std::vector<Flag> with_controller_flags(std::vector<Flag> flags);

// The controllers' defaults, with their flags on top. The operator's namespace comes from the Pod's environment.
Result<Value> config_from(const Arguments& arguments, std::span<const Controller> controllers);

}  // namespace reckon
