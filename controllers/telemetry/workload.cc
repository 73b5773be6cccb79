#include "controllers/telemetry/workload.h"

#include <fmt/core.h>

#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/telemetry/kinds.h"
#include "controllers/telemetry/spec.h"
#include "reckon/text.h"
#include "reckon/workload.h"
#include "reckon/yaml.h"

namespace reckon::telemetry {
namespace {

constexpr std::string_view kObjects = R"(
apiVersion: core.openstack.org/v1beta1
kind: OpenStackControlPlane
metadata: {name: main}
spec:
  secret: osp-secret
  storageClass: local
  nodeSelector: {node-role.kubernetes.io/worker: ""}
  tls: {ingress: {enabled: true}, podLevel: {enabled: true}}
  telemetry:
    enabled: true
    template:
      ceilometer: {enabled: true, serviceUser: ceilometer, apiTimeout: 60, ksmEnabled: true}
      autoscaling: {enabled: true, heatInstance: heat, aodh: {databaseAccount: aodh, serviceUser: aodh}}
      logging: {enabled: false, port: 10514}
status: {tls: {caBundleSecretName: combined-ca-bundle}}
---
apiVersion: core.openstack.org/v1beta1
kind: OpenStackVersion
metadata: {name: main}
status: {conditions: [{type: Initialized, status: "True"}]}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: rootca-public}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: rootca-internal}}
---
{apiVersion: v1, kind: Secret, metadata: {name: combined-ca-bundle}, data: {internal-ca-bundle.pem: Y2EK}}
---
apiVersion: v1
kind: Service
metadata:
  name: aodh-internal
  labels: {osctlplane: "", osctlplane-service: telemetry}
  annotations: {endpoint: internal}
---
apiVersion: v1
kind: Service
metadata:
  name: aodh-public
  labels: {osctlplane: "", osctlplane-service: telemetry}
  annotations: {endpoint: public, core.openstack.org/ingress_create: "true"}
)";

// Plays the users, the telemetry operator, OpenShift's router and cert-manager.
class ControlPlanes {
 public:
  ControlPlanes(Scenario& scenario, const WorkloadOptions& options)
      : scenario_(scenario), options_(options), dice_(options.seed) {}

  void run() {
    scenario_.cluster().admission = [](const Key& key, const Value& object) {
      if (key.kind() != kRoute.kind || object.at("/spec/host")) return object;
      return object.with("/spec/host", fmt::format("{}-{}.apps.example.com", key.name(), key.ns()));
    };
    const std::vector<Value> objects = parse_yaml_documents(kObjects).value();
    for (int plane = 0; plane < options_.objects; ++plane) create(objects, ns(plane));
    react();
    play_changes(scenario_, options_, [&] { change_something(ns(dice_.below(options_.objects))); }, [&] { react(); });
  }

 private:
  static std::string ns(int plane) { return fmt::format("openstack-{}", plane); }

  Value new_image(const Image& image) {
    return fmt::format("registry.example.com/{}@sha256:{:064x}", to_lower(image.name()), dice_.below(1 << 30));
  }

  void create(const std::vector<Value>& objects, const std::string& ns) {
    for (Value object : objects) {
      if (object["kind"] == kVersion.kind) {
        for (const Image& image : kImages) object = object.with(image.status, new_image(image));
      }
      scenario_.given_object(object.with("/metadata/namespace", ns));
    }
  }

  bool issue_certificates() {
    bool issued = false;
    for (const Value& certificate : scenario_.cluster().list({kCertificate, "", ""})) {
      const Key key(kSecret, Key::of(certificate).ns(), certificate.at("/spec/secretName").str());
      if (scenario_.cluster().get(key)) continue;
      const Value pem = base64_encode(fmt::format("{:x>1200}", dice_.below(1 << 30)));
      scenario_.given_object(
          Value::object({{"apiVersion", kSecret.api_version},
                         {"kind", kSecret.kind},
                         {"metadata", Value::object({{"namespace", key.ns()}, {"name", key.name()}})},
                         {"data", Value::object({{"tls.crt", pem}, {"tls.key", pem}, {"ca.crt", pem}})}}));
      issued = true;
    }
    return issued;
  }

  void react() {
    do scenario_.settle();
    while (issue_certificates());
    const Value ready = yaml("[{type: Ready, status: 'True'}]");
    for (const Value& child : scenario_.cluster().list({kTelemetry, "", ""})) {
      const Value generation = child.at("/metadata/generation");
      if (child.at("/status/observedGeneration") != generation)
        scenario_.given_object(child.with("/status/observedGeneration", generation).with("/status/conditions", ready));
    }
    scenario_.settle();
  }

  void change_something(const std::string& ns) {
    const int dice = dice_.below(100);
    const int number = dice_.below(100'000);
    const Image& image = kImages[number % std::size(kImages)];
    if (dice < 35) {
      set_field(scenario_, {kControlPlane, ns, "main"}, "/status/containerImages/novaAPIImage", std::to_string(number));
    } else if (dice < 60) {
      set_field(scenario_, {kTelemetry, ns, "telemetry"}, "/status/hash/input", std::to_string(number));
    } else if (dice < 75) {
      set_field(scenario_, {kVersion, ns, "main"}, image.status, new_image(image));
    } else if (dice < 88) {
      set_field(scenario_, {kControlPlane, ns, "main"}, "/spec/telemetry/template/ceilometer/apiTimeout",
                30 + (number % 600));
    } else if (dice < 93) {
      set_field(scenario_, {kTelemetry, ns, "telemetry"}, "/spec/ceilometer/centralImage", std::to_string(number));
    } else if (dice < 97) {
      scenario_.cluster().remove({kRoute, ns, "aodh-public"}, scenario_.now());
    } else {
      scenario_.cluster().remove({kSecret, ns, "cert-aodh-public-route"}, scenario_.now());
    }
  }

  Scenario& scenario_;
  WorkloadOptions options_;
  Dice dice_;
};

}  // namespace

void play_control_planes(Scenario& scenario, const WorkloadOptions& options) { ControlPlanes(scenario, options).run(); }

}  // namespace reckon::telemetry
