#include "core/controllers/builtin.h"

#include "core/controllers/aks_pool/aks_pool.h"
#include "core/controllers/postgres/postgres.h"

namespace reckon {

std::span<const Controller> builtin_controllers() {
  static const std::vector<Controller> controllers = {
      aks_pool::controller(),
      postgres_controller(),
  };
  return controllers;
}

}  // namespace reckon
