// An OpenStack control plane, with the telemetry operator, OpenShift's router and cert-manager.
#include <fmt/core.h>

#include "tests/simulator/workload.h"

namespace reckon::sim {
namespace {

constexpr std::string_view kIngress = "/metadata/annotations/core.openstack.org~1ingress_create";

constexpr std::string_view kObjects = R"(
apiVersion: core.openstack.org/v1beta1
kind: OpenStackControlPlane
metadata: {namespace: os, name: main}
spec:
  secret: one
  storageClass: local
  tls: {ingress: {enabled: true}, podLevel: {enabled: false}}
  telemetry: {enabled: true, template: {ceilometer: {enabled: true}, autoscaling: {enabled: true}}}
status:
  tls: {caBundleSecretName: combined-ca-bundle}
  containerImages: {novaAPIImage: nova}
  conditions: [{type: NovaReady, status: "True"}]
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
    aodhNotifierImage: notifier, aodhListenerImage: listener}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {namespace: os, name: rootca-public}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {namespace: os, name: rootca-internal}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: os, name: combined-ca-bundle}, stringData: {internal-ca-bundle.pem: ca}}
---
apiVersion: v1
kind: Service
metadata: {namespace: os, name: aodh-internal, labels: {osctlplane: "", osctlplane-service: telemetry},
           annotations: {endpoint: internal}}
---
apiVersion: v1
kind: Service
metadata: {namespace: os, name: aodh-public, labels: {osctlplane: "", osctlplane-service: telemetry},
           annotations: {endpoint: public, core.openstack.org/ingress_create: "true"}}
)";

constexpr std::string_view kEdits = R"(
OpenStackControlPlane:
  /spec/secret: [one, two]
  /spec/telemetry/enabled: [true, true, false]
  /spec/tls/ingress/enabled: [true, false]
  /spec/tls/podLevel/enabled: [true, false]
  /spec/telemetry/aodhApiOverride: [{route: {spec: {host: aodh.test}}}, null]
  /status/containerImages/novaAPIImage: [nova, nova2]
OpenStackVersion:
  /status/containerImages/ksmImage: [ksm, ksm2, ksm3]
  /status/containerImages/aodhAPIImage: [api, api2]
Service/aodh-public:
  /metadata/annotations/core.openstack.org~1ingress_create: ["true", "true", "false"]
  /metadata/labels/osctlplane-service: [telemetry, telemetry, other]
Secret/cert-aodh-public-route:
  /stringData/tls.key: [1CANARYCANARYCANARY, 22CANARYCANARYCANARY]
Telemetry:
  /spec/ceilometer/ksmImage: [tampered]
Route:
  /spec/port/targetPort: [tampered]
  /metadata/labels/osctlplane-service: [null]
)";

class Telemetry final : public Workload {
 public:
  using Workload::Workload;

  Script script() override {
    const std::vector<std::string_view> children = {"Telemetry", "Route", "Certificate"};
    return {"telemetry", std::string(kObjects),
            kEdits,      "{Service: {/metadata/labels/osctlplane-service: telemetry}}",
            children,    children};
  }

  Value with_defaults(const Value& object) override {
    const auto fill = [&](std::string_view pointer, const Value& fallback) {
      return object.with(pointer, object.at(pointer).or_else(fallback));
    };
    if (object["kind"].str() == "Route") return fill("/spec/host", "given.test");
    return object["kind"].str() == "Telemetry" ? fill("/spec/ceilometer/serviceUser", "ceilometer") : object;
  }

  void run_neighbours() override {
    if (const Value child = home.find("Telemetry", "telemetry")) {
      const Value ready = Value::array({Value::object({{"type", "Ready"}, {"status", "True"}})});
      home.put(
          child.with("/status/observedGeneration", child.at("/metadata/generation")).with("/status/conditions", ready));
    }
    for (const Value& certificate : home.all("Certificate")) {
      const Value name = certificate.at("/spec/secretName");
      if (home.find("Secret", name.str())) continue;
      home.put(
          Value::object({{"apiVersion", "v1"},
                         {"kind", "Secret"},
                         {"metadata", Value::object({{"namespace", "os"}, {"name", name}})},
                         {"stringData", Value::object({{"tls.crt", "crt"}, {"tls.key", kCanary}, {"ca.crt", "ca"}})}}));
    }
  }

  void check_change(const Registry::Change& change) override {
    if (change.key.kind() != "OpenStackControlPlane") return;
    for (const char* pointer : {"/spec", "/status/containerImages/novaAPIImage", "/status/conditions/[type=NovaReady]"})
      expect_unchanged(change, pointer);
  }

  void check_settled() override {
    const Value plane = home.find("OpenStackControlPlane", "main");
    const Value version = home.find("OpenStackVersion", "main");
    const Value child = home.find("Telemetry", "telemetry");
    if (!plane || !version) return;
    if (!plane.at("/spec/telemetry/enabled").is_true()) {
      expect_that(!child, child, "be gone");
      expect(plane, "/status/containerImages/ksmImage", {});
      return;
    }
    if (home.all("Issuer").size() < 2 || !home.find("Secret", "combined-ca-bundle")) return;
    const Value image = version.at("/status/containerImages/ksmImage");
    expect(child, "/metadata/ownerReferences/0/uid", uid_in(plane));
    expect(child, "/spec/ceilometer/ksmImage", image);
    expect(plane, "/status/containerImages/ksmImage", image);
    expect(plane, "/status/conditions/[type=OpenStackControlPlaneTelemetryReady]/status", "True");
    if (home.all("Service").size() == 2) check_route(plane, child);
  }

 private:
  void check_route(const Value& plane, const Value& child) {
    const Value route = home.find("Route", "aodh-public");
    if (home.find("Service", "aodh-public").at(kIngress).str() != "true") return expect_that(!route, route, "be gone");
    const bool tls = plane.at("/spec/tls/ingress/enabled").is_true();
    expect(route, "/spec/port/targetPort", "aodh-public");
    expect(route, "/spec/tls/key",
           tls ? secret_text(home.find("Secret", "cert-aodh-public-route"), "tls.key") : Value());
    expect(child, "/spec/autoscaling/aodh/override/service/public/endpointURL",
           fmt::format("{}://{}", tls ? "https" : "http", route.at("/spec/host").str()));
  }
};

}  // namespace

std::unique_ptr<Workload> telemetry_workload(const Workload::Stage& stage) {
  return std::make_unique<Telemetry>(stage);
}

}  // namespace reckon::sim
