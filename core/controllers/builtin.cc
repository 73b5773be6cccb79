#include "core/controllers/builtin.h"

#include "core/controllers/aks_pool/aks_pool.h"
#include "core/controllers/postgres/postgres.h"
#include "core/controllers/release_image/controller.h"
#include "core/controllers/telemetry/controller.h"
#include "core/controllers/vsphere/vsphere.h"
#include "core/controllers/webhook_pki/webhook_pki.h"

namespace reckon {

std::span<const Controller> builtin_controllers() {
  static const std::vector<Controller> controllers = {
      aks_pool::controller(),
      telemetry::controller(),
      release_image::controller(),
      vsphere::controller(),
      webhook_pki::added_to(postgres_controller()),
  };
  return controllers;
}

}  // namespace reckon
