#include "core/controllers/builtin.h"

#include "core/controllers/postgres/postgres.h"

namespace reckon {

std::span<const Controller> builtin_controllers() {
  static const std::vector<Controller> controllers = {
      postgres_controller(),
  };
  return controllers;
}

}  // namespace reckon
