#include "controllers/builtin.h"

#include "controllers/aks_pool/aks_pool.h"
#include "controllers/postgres/postgres.h"
#include "controllers/release_image/controller.h"
#include "controllers/telemetry/controller.h"
#include "controllers/vsphere/vsphere.h"
#include "core/webhooks/certificates.h"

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
