// The parts of the telemetry and release-image reducers that do the most work, each with the noting of its reads.
#include "bench/allocations.h"
#include "controllers/release_image/ignition.h"
#include "controllers/telemetry/controller.h"
#include "controllers/telemetry/kinds.h"
#include "controllers/telemetry/spec.h"
#include "core/decide/read_tracker.h"
#include "reckon/scenario.h"

namespace reckon {
namespace {

constexpr std::string_view kObjects = R"(
apiVersion: core.openstack.org/v1beta1
kind: OpenStackControlPlane
metadata: {namespace: openstack, name: main}
spec:
  secret: osp-secret
  nodeSelector: {node-role.kubernetes.io/worker: ""}
  telemetry:
    enabled: true
    template:
      ceilometer: {enabled: true, secret: "", serviceUser: ceilometer, apiTimeout: 60, ksmEnabled: true}
      autoscaling: {enabled: true, heatInstance: heat, aodh: {databaseAccount: aodh, serviceUser: aodh, apiTimeout: 60}}
      metricStorage: {enabled: true, monitoringStack: {scrapeInterval: 30s, storage: {retention: 24h}}}
      logging: {enabled: false, port: 10514}
status: {tls: {caBundleSecretName: combined-ca-bundle}}
---
apiVersion: core.openstack.org/v1beta1
kind: OpenStackVersion
metadata: {namespace: openstack, name: main}
status: {conditions: [{type: Initialized, status: "True"}]}
)";

// Runs `work` on a converged control plane, in a new pass each time.
template <typename Work>
void on_control_plane(benchmark::State& state, Work work) {
  Scenario cluster({telemetry::controller()});
  cluster.given(kObjects);
  for (const char* name : {"OpenStackControlPlane/main", "OpenStackVersion/main"}) {
    Value object = cluster.get(name);
    for (const telemetry::Image& image : telemetry::kImages)
      object = object.with(image.status, std::string(image.name()) + "@sha256:" + std::string(64, 'a'));
    cluster.given_object(object);
  }
  const TaskState& task = *cluster.settle().state().tasks().all().front();
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) {
    ReadTracker tracker(cluster.state(), task, true);
    const View view(tracker);
    benchmark::DoNotOptimize(work(view, view.self(), view.get(telemetry::kVersion, "openstack", "main")));
  }
}

void image_matching(benchmark::State& state) {
  on_control_plane(state, [](const View&, const Object& plane, const Object& version) {
    return telemetry::differing_images(plane, version);
  });
}
BENCHMARK(image_matching);

void telemetry_spec(benchmark::State& state) {
  on_control_plane(state, [](const View& view, const Object& plane, const Object& version) {
    return telemetry::build_spec(plane, version, view.get(telemetry::kTelemetry, "openstack", "telemetry"));
  });
}
BENCHMARK(telemetry_spec);

void ignition_rendering(benchmark::State& state) {
  std::string pem;  // The size of a 2048-bit key or certificate.
  for (int line = 0; line < 26; ++line) pem += "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7+JTUt9Us8c/j\n";
  const std::string image = "registry.example.com/ocp/registry@sha256:" + std::string(64, 'a');
  const std::string htpasswd = "openshift:$2b$10$" + std::string(53, 'a');
  const release_image::NodeInputs inputs{image, pem, pem, pem, htpasswd};
  const CountAllocations count(state);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(release_image::master_config(inputs));
    benchmark::DoNotOptimize(release_image::worker_config(inputs));
  }
}
BENCHMARK(ignition_rendering);

}  // namespace
}  // namespace reckon
