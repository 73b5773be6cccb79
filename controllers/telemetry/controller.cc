#include "controllers/telemetry/controller.h"

#include <fmt/core.h>

#include "controllers/telemetry/endpoints.h"
#include "controllers/telemetry/field_types.h"
#include "controllers/telemetry/kinds.h"
#include "controllers/telemetry/routes.h"
#include "controllers/telemetry/spec.h"
#include "controllers/telemetry/workload.h"
#include "reckon/text.h"

namespace reckon::telemetry {
namespace {

using enum Progress::State;

constexpr std::string_view kEarlierUpdatePhases[] = {"MinorUpdateOVNControlplane", "MinorUpdateOVNDataplane",
                                                     "MinorUpdateRabbitMQ",        "MinorUpdateMariaDB",
                                                     "MinorUpdateMemcached",       "MinorUpdateKeystone"};

Step require_version_kind(Progress& progress) {
  std::optional<std::string> why = progress.view.missing(kVersion);
  return why ? progress.fail(std::move(*why)) : Step::kContinue;
}

// The version shows its new images as soon as an update begins, long before it is telemetry's turn.
Step pass_gate(Progress& progress, const Object& version) {
  if (!version) return progress.wait_for(version.key().to_string());
  const auto await = [&](std::string_view condition) {
    if (version.condition_is_true(condition)) return Step::kContinue;
    return progress.wait_for(fmt::format("condition {} of {}", condition, version.key().to_string()));
  };
  const Value deployed = progress.plane.at("/status/deployedVersion");
  const bool updating = deployed && deployed != version.at("/spec/targetVersion");
  if (stops(await("Initialized"))) return Step::kStop;
  return updating ? until_stop(kEarlierUpdatePhases, await) : Step::kContinue;
}

Step roll_out(Progress& progress, const Object& version) {
  const Object& plane = progress.plane;
  if (stops(pass_gate(progress, version)) || stops(sweep_routes(progress))) return Step::kStop;
  const Object live = progress.get(kTelemetry, "telemetry");
  if (!is_enabled(plane)) {
    progress.state = kDisabled;
    return progress.remove(live);
  }
  if (std::string problem = input_problem(plane, version); !problem.empty()) return progress.fail(std::move(problem));

  Value spec = build_spec(plane, version, live);
  if (stops(ensure_endpoints(progress, live, spec)) || stops(progress.require_writable(kTelemetry, live)))
    return Step::kStop;
  const Change wanted = Change::ensure(live).set("/spec", spec).owned_by(plane);
  if (stops(progress.write(wanted))) return Step::kStop;

  const bool ready = wanted.settled() && live.at("/status/observedGeneration") == live.at("/metadata/generation") &&
                     live.condition_is_true("Ready");
  progress.state = ready ? kReady : kRollingOut;
  return ready ? Step::kContinue : progress.wait_for(fmt::format("{} to be ready", live.key().to_string()));
}

void show_image_match(Progress& progress, const Object& version) {
  const std::vector<std::string> differing = differing_images(progress.plane, version);
  progress.plan.gauge("telemetry_images_match", differing.empty() ? 1 : 0);
  for (const std::string& name : differing)
    progress.plan.gauge("telemetry_image_differs", 1, Value::object({{"image", name}}));
  if (!differing.empty() && (progress.state == kWaiting || progress.state == kRollingOut))
    progress.detail += fmt::format(" (images that differ: {})", join(differing, ", "));
}

Plan reduce(const View& view, const Key& key) {
  Progress progress{view, view.self()};
  if (progress.plane.deleting()) return {};  // The garbage collector removes what it controls.
  Change status = Change::edit(progress.plane);
  if (stops(require_version_kind(progress))) return progress.finish(std::move(status));
  const Object version = view.get(kVersion, key.ns(), key.name());
  if (!stops(roll_out(progress, version))) {
    for (const Image& image : kImages)
      status.set(image.status, progress.state == kReady ? version.at(image.status) : Value());
  }
  if (version) show_image_match(progress, version);
  return progress.finish(std::move(status));
}

}  // namespace

Controller controller() {
  Controller module{
      "telemetry",
      "Keeps an OpenStack control plane's Telemetry, Routes and Certificates",
      {{kControlPlane, reduce}},
      {
          // Any service's Route override may hold a private key.
          {kControlPlane, Watch::kAll, kMayPatchStatus, {"/spec/**/route/spec/tls/key"}},
          {kVersion},
          {kTelemetry, Watch::kAll, kMayCreate | kMayPatch | kMayDelete},
          {kRoute,
           Watch::kAsRead,
           kMayCreate | kMayPatch | kMayDelete,
           {"/spec/tls/key", "/spec/tls/certificate", "/spec/tls/caCertificate", "/spec/tls/destinationCACertificate"}},
          {kCertificate, Watch::kAsRead, kMayCreate | kMayPatch | kMayDelete},
          {kIssuer, Watch::kAsRead},
          {kService, Watch::kAsRead},
          {kSecret, Watch::kAsRead},
      }};
  module.field_types = {std::begin(kFieldTypes), std::end(kFieldTypes)};
  module.workload = play_control_planes;
  return module;
}

}  // namespace reckon::telemetry
