#pragma once

#include <span>

#include "core/api/controller.h"

namespace reckon {

// The whole command line, for these controllers. Returns the exit status: 0, 1 for a finding, 2 for an error.
int run_program(int argc, char** argv, std::span<const Controller> controllers);

}  // namespace reckon
