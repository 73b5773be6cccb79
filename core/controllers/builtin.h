#pragma once

#include <span>

#include "core/api/controller.h"

namespace reckon {

std::span<const Controller> builtin_controllers();

}  // namespace reckon
