#pragma once

#include <span>

#include "reckon/controller.h"

namespace reckon {

std::span<const Controller> builtin_controllers();

}  // namespace reckon
