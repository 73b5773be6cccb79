#include "core/controllers/builtin.h"

namespace reckon {

std::span<const Controller> builtin_controllers() {
  static const std::vector<Controller> controllers = {};
  return controllers;
}

}  // namespace reckon
