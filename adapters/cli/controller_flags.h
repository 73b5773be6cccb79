// The flags that controllers declare with their settings.
#pragma once

#include "adapters/cli/command.h"

namespace reckon {

// `flags`, and then those of the built-in controllers.
std::vector<Flag> with_controller_flags(std::vector<Flag> flags);

}  // namespace reckon
