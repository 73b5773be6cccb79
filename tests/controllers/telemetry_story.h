#pragma once

#include <fmt/core.h>

#include "controllers/telemetry/controller.h"
#include "tests/controllers/stories.h"

namespace reckon {

// A control plane without TLS, and its version.
class TelemetryStory : public ControllerStory {
 protected:
  static constexpr std::string_view kPlane = "OpenStackControlPlane/main";
  static constexpr std::string_view kVersion = "OpenStackVersion/main";
  static constexpr std::string_view kChild = "Telemetry/telemetry";

  TelemetryStory() : ControllerStory(telemetry::controller()) {
    cluster.given(R"(
apiVersion: core.openstack.org/v1beta1
kind: OpenStackControlPlane
metadata: {namespace: os, name: main}
spec:
  secret: main-secret
  storageClass: local
  tls: {ingress: {enabled: false}, podLevel: {enabled: false}}
  telemetry: {enabled: true, template: {ceilometer: {enabled: true}, autoscaling: {enabled: true}}}
status: {tls: {caBundleSecretName: combined-ca-bundle}, containerImages: {novaAPIImage: nova}}
---
apiVersion: core.openstack.org/v1beta1
kind: OpenStackVersion
metadata: {namespace: os, name: main}
spec: {targetVersion: "1"}
status:
  conditions: [{type: Initialized, status: "True"}]
  containerImages: {
    ceilometerCentralImage: central, ceilometerComputeImage: compute, ceilometerIpmiImage: ipmi,
    ceilometerNotificationImage: notification, ceilometerSgcoreImage: sgcore, ceilometerProxyImage: proxy,
    ceilometerMysqldExporterImage: mysqld, ksmImage: ksm, aodhAPIImage: api, aodhEvaluatorImage: evaluator,
    aodhNotifierImage: notifier, aodhListenerImage: listener, novaAPIImage: nova}
)");
  }

  Scenario& edit_telemetry(std::string_view patch) {
    return cluster.patch(kPlane, fmt::format("spec: {{telemetry: {}}}", patch));
  }

  // As the telemetry operator would.
  void report(std::string_view condition) {
    cluster.settle()
        .patch(kChild, fmt::format("status: {{observedGeneration: {}, conditions: [{{type: {}, status: 'True'}}]}}",
                                   cluster.get(kChild, "/metadata/generation").integer(), condition))
        .settle();
  }

  Value spec(std::string_view pointer) const { return cluster.get(kChild)["spec"].at(pointer); }
  std::string readiness() const { return condition("OpenStackControlPlaneTelemetryReady"); }
  std::string exposure() const { return condition("OpenStackControlPlaneExposeTelemetryReady"); }

  // "status/reason/severity: message", or "".
  std::string condition(std::string_view type) const {
    const Value c = cluster.get(kPlane, fmt::format("/status/conditions/[type={}]", type));
    if (!c) return "";
    return fmt::format("{}/{}/{}: {}", c["status"].str(), c["reason"].str(), c["severity"].str(), c["message"].str());
  }

  static constexpr const char* kNotStarted = "Unknown/Init/: OpenStackControlPlane Telemetry not started";
  static constexpr const char* kInProgress = "False/Requested/Info: OpenStackControlPlane Telemetry in progress";
  static constexpr const char* kCompleted = "True/Ready/: OpenStackControlPlane Telemetry completed";
  static std::string failure(std::string_view detail) {
    return fmt::format("False/Error/Warning: OpenStackControlPlane Telemetry error occured {}", detail);
  }
};

}  // namespace reckon
