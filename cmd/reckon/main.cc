#include "controllers/aks_pool/aks_pool.h"
#include "controllers/postgres/postgres.h"
#include "controllers/release_image/controller.h"
#include "controllers/telemetry/controller.h"
#include "controllers/vsphere/vsphere.h"
#include "reckon/program.h"

int main(int argc, char** argv) {
  using namespace reckon;
  const Controller controllers[] = {aks_pool::controller(), telemetry::controller(), release_image::controller(),
                                    vsphere::controller(), postgres_controller()};
  return run_program(argc, argv, controllers);
}
