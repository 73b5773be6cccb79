// Each command is defined in the file of its name.
#pragma once

#include <vector>

#include "adapters/cli/command.h"

namespace reckon {

// In the order that help lists them.
inline std::vector<Command> all_commands() { return {}; }

}  // namespace reckon
