// The flags that controllers declare with their settings.
#pragma once

#include "adapters/cli/command.h"

namespace reckon {

// `flags`, and then those of the controllers.
std::vector<Flag> with_controller_flags(std::vector<Flag> flags, std::span<const Controller> controllers);

// Fails on a flag that none of the `chosen` controllers would look at.
Result<void> check_controller_flags(const Arguments& arguments, std::span<const Controller> chosen);

void add_flag_aliases(std::vector<Flag>& flags, std::span<const Controller> controllers);

}  // namespace reckon
