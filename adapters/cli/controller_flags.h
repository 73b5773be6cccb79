// The flags that controllers declare with their settings.
#pragma once

#include "adapters/cli/command.h"

namespace reckon {

// `flags`, and then those of the controllers.
std::vector<Flag> with_controller_flags(std::vector<Flag> flags, std::span<const Controller> controllers);

}  // namespace reckon
