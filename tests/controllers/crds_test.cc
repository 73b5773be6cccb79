// A schema that is missing or open would let every path pass.
#include "tests/controllers/crds.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "controllers/aks_pool/aks_pool.h"
#include "controllers/postgres/postgres.h"
#include "controllers/release_image/controller.h"
#include "controllers/telemetry/controller.h"
#include "controllers/vsphere/vsphere.h"

namespace reckon {
namespace {

std::vector<Controller> controllers() {
  return {aks_pool::controller(), postgres_controller(), release_image::controller(), telemetry::controller(),
          vsphere::controller()};
}

void expect_rejected(Controller controller, const Kind& kind, std::string_view pattern, const std::string& crds) {
  controller.uses.push_back({.kind = kind, .sensitive = {pattern}});
  Scenario scenario({controller});
  EXPECT_THAT([&] { scenario.with_crds(crds); }, throws_unknown_path(fmt::format("{} of {} ", pattern, kind.kind)));
}

TEST(Crds, TheOutlinesCoverEveryKindThatIsUsed) {
  for (const Controller& controller : controllers()) {
    const std::string crds = outlined_crds(controller.name);
    for (const Use& use : controller.uses) {
      expect_rejected(controller, use.kind, "/misspelt", crds);
      expect_rejected(controller, use.kind, "/spec/misspelt", crds);
    }
  }
  const Controller controller = telemetry::controller();
  expect_rejected(controller, controller.reconcilers[0].kind, "/spec/**/route/spec/tls/kye",
                  outlined_crds("telemetry"));
}

TEST(Crds, UpstreamsCoverTheKindThatEachControllerReconciles) {
  for (const Controller& controller : controllers()) {
    const std::string crds = upstream_crds(controller.name);
    if (crds.empty()) GTEST_SKIP() << "../shared holds no CRDs for " << controller.name;
    expect_rejected(controller, controller.reconcilers[0].kind, "/spec/misspelt", crds);
  }
}

}  // namespace
}  // namespace reckon
