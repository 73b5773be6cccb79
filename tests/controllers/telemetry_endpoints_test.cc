#include "tests/controllers/telemetry_story.h"

namespace reckon {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kAodh = "{osctlplane: '', osctlplane-service: telemetry}";
constexpr std::string_view kRoute = "Route/aodh-public";
constexpr const char* kExposed = "True/Ready/: OpenStackControlPlane telemetry service exposed";

class TelemetryEndpoints : public TelemetryStory {
 protected:
  TelemetryEndpoints() {
    for (const char* name : {"rootca-public", "rootca-internal"})
      cluster.given(
          fmt::format("{{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {{namespace: os, name: {}}}}}", name));
    cluster.given_object(secret("os", "combined-ca-bundle", R"(internal-ca-bundle.pem: "inner\n\n")"));
    edit_telemetry("{aodhApiOverride: {route: {spec: {host: aodh.test}}}}");
  }

  void service(std::string_view name, std::string_view labels, std::string_view type, bool route = false) {
    cluster.given(fmt::format(R"({{apiVersion: v1, kind: Service, metadata: {{namespace: os, name: {}, labels: {},
        annotations: {{endpoint: {}, core.openstack.org/ingress_create: "{}"}}}}}})",
                              name, labels, type, route));
  }

  void aodh(bool route = true) {
    service("aodh-internal", kAodh, "internal");
    service("aodh-public", kAodh, "public", route);
  }

  void tls(bool ingress, bool pods) {
    cluster.patch(kPlane,
                  fmt::format("spec: {{tls: {{ingress: {{enabled: {}}}, podLevel: {{enabled: {}}}}}}}", ingress, pods));
  }

  // As cert-manager would.
  void issue_all() {
    for (int round = 0; round < 6; ++round) {
      for (const auto& [key, object] : std::map(cluster.settle().cluster().objects())) {
        if (key.kind() == "Certificate")
          cluster.given_object(
              secret("os", object.at("/spec/secretName").str(), "{tls.crt: crt, tls.key: canary-key, ca.crt: ca}"));
      }
    }
  }
};

TEST_F(TelemetryEndpoints, ARouteWaitsForItsHostAndKeepsIt) {
  edit_telemetry("{aodhApiOverride: null}");
  tls(true, false);
  aodh();
  cluster.settle();
  EXPECT_EQ(exposure(), "Unknown/Init/: OpenStackControlPlane telemetry exposing service aodh-public not started");
  EXPECT_FALSE(cluster.get("Certificate/aodh-public-route"));
  EXPECT_FALSE(cluster.get(kChild));

  cluster.patch(kRoute, "spec: {host: given.test}");
  issue_all();
  EXPECT_EQ(cluster.get(kRoute, "/spec/host"), "given.test");
  EXPECT_EQ(cluster.get("Certificate/aodh-public-route", "/spec/dnsNames"), yaml("[given.test]"));
  EXPECT_EQ(spec("/autoscaling/aodh/override/service/public/endpointURL"), "https://given.test");
  expect_silence();
}

TEST_F(TelemetryEndpoints, AnUnissuedSecretIsAlwaysAWait) {
  tls(true, false);
  aodh();
  cluster.advance(kHour).restart().settle();
  EXPECT_EQ(readiness(), kNotStarted);
  EXPECT_THAT(cluster.waits_for(kPlane), HasSubstr("Secret os/cert-aodh-public-route"));
  cluster.given_object(secret("os", "cert-aodh-public-route", "tls.crt: crt")).settle();
  EXPECT_EQ(exposure(),
            "False/Error/Warning: OpenStackControlPlane telemetry exposing service via route aodh-public "
            "error occured Secret os/cert-aodh-public-route lacks the key tls.key");
}

TEST_F(TelemetryEndpoints, PodTlsReencryptsAndTheKeyIsMasked) {
  tls(true, true);
  cluster.patch(kPlane, "spec: {tls: {podLevel: {internal: {cert: {duration: 90m, renewBefore: 10m}}}}}");
  aodh();
  cluster.patch("Service/aodh-internal", "metadata: {annotations: {additionalSubjectNames: 'z, a'}}");
  issue_all();
  EXPECT_EQ(cluster.get(kRoute, "/spec/tls"), yaml(R"({termination: reencrypt, insecureEdgeTerminationPolicy: Redirect,
      certificate: crt, key: canary-key, caCertificate: ca, destinationCACertificate: "inner\n"})"));
  EXPECT_EQ(cluster.get("Certificate/aodh-internal-svc", "/spec"), yaml(R"(
      {issuerRef: {name: rootca-internal, kind: Issuer, group: cert-manager.io}, duration: 1h30m0s, renewBefore: 10m0s,
       dnsNames: [" a", aodh-internal.os.svc, aodh-internal.os.svc.cluster.local, z], secretName: cert-aodh-internal-svc,
       usages: [key encipherment, digital signature, server auth], secretTemplate: {labels: {service-cert: ""}}})"));
  EXPECT_EQ(cluster.get("Certificate/aodh-public-svc", "/spec/duration"), "8760h0m0s");
  EXPECT_EQ(spec("/autoscaling/aodh/tls/api"),
            yaml("{public: {secretName: cert-aodh-public-svc}, internal: {secretName: cert-aodh-internal-svc}}"));
  expect_masked("canary-key");
  expect_silence();
}

TEST_F(TelemetryEndpoints, AnInlineKeyNeedsNoCertificateAndIsMaskedInTheControlPlane) {
  tls(true, false);
  aodh();
  issue_all();
  edit_telemetry("{aodhApiOverride: {route: {spec: {tls: {certificate: c, key: inline-key, caCertificate: a}}}}}")
      .settle();
  EXPECT_EQ(cluster.get(kRoute, "/spec/tls/key"), "inline-key");
  EXPECT_FALSE(cluster.get("Certificate/aodh-public-route"));
  expect_masked("inline-key");

  const Value plane = cluster.get(kPlane);
  EXPECT_EQ(cluster.masked(plane), plane.with("/spec/telemetry/aodhApiOverride/route/spec/tls/key", Scenario::kMasked));
}

TEST_F(TelemetryEndpoints, ACustomSecretIsReportedOnTheExposeConditionAlone) {
  tls(true, false);
  aodh();
  edit_telemetry("{aodhApiOverride: {tls: {secretName: mine}}}").settle();
  EXPECT_EQ(exposure(), "False/Requested/Info: OpenStackControlPlane custom TLS cert secret mine not yet available");
  EXPECT_EQ(readiness(), kNotStarted);
  EXPECT_EQ(cluster.get(kPlane, "/status/conditions").size(), 2);

  cluster.given_object(secret("os", "mine", "tls.key: k")).settle();
  EXPECT_THAT(exposure(),
              HasSubstr("False/Error/Warning: OpenStackControlPlane custom TLS cert secret mine error occured"));
  cluster.given_object(secret("os", "mine", "{tls.key: k, tls.crt: c}")).settle();
  EXPECT_EQ(readiness(), failure("Secret os/mine lacks the key ca.crt"));
  cluster.given_object(secret("os", "mine", "{tls.key: k, tls.crt: c, ca.crt: ''}")).settle();
  EXPECT_EQ(cluster.get(kRoute, "/spec/tls"),
            yaml("{termination: edge, insecureEdgeTerminationPolicy: Redirect, certificate: c, key: k}"));
  EXPECT_EQ(exposure(), kExposed);
}

TEST_F(TelemetryEndpoints, ErrorsBeforeTheWriteAreShown) {
  tls(false, true);
  aodh();
  cluster.patch(kPlane, "spec: {tls: {podLevel: {internal: {ca: {customIssuer: mine}}}}}").settle();
  EXPECT_EQ(readiness(), failure("Issuer os/mine does not exist"));
  cluster.patch(kPlane, "spec: {tls: {podLevel: {internal: {ca: null, cert: {duration: soon}}}}}").settle();
  EXPECT_THAT(readiness(), HasSubstr(failure("spec.tls.podLevel.internal.cert.duration")));
}

TEST_F(TelemetryEndpoints, TheWholePassDecidesTheExposeCondition) {
  aodh();
  service("metric-storage-alertmanager", "{app.kubernetes.io/name: metric-storage-alertmanager}", "internal");
  report("MetricStorageReady");
  EXPECT_EQ(exposure(), kExposed);

  edit_telemetry("{alertmanagerOverride: {route: {spec: {host: alerts.test}}}}");
  aodh(false);
  cluster.settle();
  EXPECT_EQ(exposure(), "");
  service("metric-storage-alertmanager", "{app.kubernetes.io/name: metric-storage-alertmanager}", "internal", true);
  cluster.settle();
  EXPECT_EQ(exposure(), kExposed);
}

TEST_F(TelemetryEndpoints, DecliningARouteDeletesItAndItsCertificateInAnyGroup) {
  tls(true, false);
  edit_telemetry("{prometheusOverride: {route: {spec: {host: metrics.test}}}}");
  service("metric-storage-prometheus", "{app.kubernetes.io/name: metric-storage-prometheus}", "public", true);
  report("MetricStorageReady");
  issue_all();
  ASSERT_TRUE(cluster.get("Certificate/metric-storage-prometheus-route"));
  tls(false, false);
  service("metric-storage-prometheus", "{app.kubernetes.io/name: metric-storage-prometheus}", "public", false);
  cluster.settle();
  EXPECT_FALSE(cluster.get("Route/metric-storage-prometheus"));
  EXPECT_FALSE(cluster.get("Certificate/metric-storage-prometheus-route"));
}

TEST_F(TelemetryEndpoints, AnUnroutedServiceKeepsItsCertificateOrTakesTheUsersSecret) {
  tls(false, true);
  aodh(false);
  issue_all();
  cluster.remove("Certificate/aodh-public-svc").settle();
  EXPECT_TRUE(cluster.get("Certificate/aodh-public-svc"));

  cluster.given_object(secret("os", "mine", "{tls.key: k, tls.crt: c}"));
  edit_telemetry("{template: {autoscaling: {aodh: {tls: {api: {public: {secretName: mine}}}}}}}").settle();
  EXPECT_EQ(spec("/autoscaling/aodh/tls/api/public/secretName"), "mine");
}

TEST_F(TelemetryEndpoints, SlotsFollowTheirGroupsAndAreAbsentWithoutPodTls) {
  edit_telemetry("{template: {ceilometer: {tls: {secretName: mine}}}}").settle();
  EXPECT_FALSE(spec("/ceilometer/tls/secretName"));

  tls(false, true);
  service("ceilometer-internal", "{service: ceilometer}", "internal");
  service("mysqld-exporter", "{service: mysqld-exporter}", "internal");
  service("kube-state-metrics", "{service: kube-state-metrics}", "internal");
  report("CeilometerReady");
  issue_all();
  EXPECT_EQ(spec("/ceilometer/tls/secretName"), "cert-ceilometer-internal-svc");
  EXPECT_EQ(spec("/ceilometer/ksmTls/secretName"), "cert-kube-state-metrics-svc");
  EXPECT_FALSE(spec("/ceilometer/mysqldExporterTLS/secretName"));

  edit_telemetry("{template: {ceilometer: {mysqldExporterEnabled: true}}}").remove("Service/kube-state-metrics");
  issue_all();
  EXPECT_EQ(spec("/ceilometer/mysqldExporterTLS/secretName"), "cert-mysqld-exporter-svc");
  EXPECT_FALSE(spec("/ceilometer/ksmTls/secretName"));

  report("Other");
  EXPECT_EQ(spec("/ceilometer/tls/secretName"), "cert-ceilometer-internal-svc");
  tls(false, false);
  cluster.settle();
  EXPECT_FALSE(spec("/ceilometer/tls/secretName"));
  EXPECT_TRUE(cluster.get("Certificate/ceilometer-internal-svc"));
}

TEST_F(TelemetryEndpoints, TheSweepTakesOnlyOurOrphans) {
  tls(true, true);
  aodh();
  issue_all();
  cluster.given(R"({apiVersion: route.openshift.io/v1, kind: Route, spec: {to: {name: gone}},
                    metadata: {namespace: os, name: theirs, labels: {osctlplane-service: telemetry}}})");
  edit_telemetry("{enabled: false}").settle();
  EXPECT_TRUE(cluster.get(kRoute));
  cluster.remove("Service/aodh-public").remove("Service/aodh-internal").settle();
  for (const char* name : {"Route/aodh-public", "Certificate/aodh-public-route", "Certificate/aodh-public-svc"})
    EXPECT_FALSE(cluster.get(name)) << name;
  for (const char* name : {"Route/theirs", "Certificate/aodh-internal-svc", "Secret/cert-aodh-public-route"})
    EXPECT_TRUE(cluster.get(name)) << name;
}

TEST_F(TelemetryEndpoints, ARouteAimedAtAMissingServiceIsNotSweptInALoop) {
  aodh();
  edit_telemetry("{aodhApiOverride: {route: {spec: {to: {name: elsewhere}}}}}").settle();
  EXPECT_EQ(cluster.get(kRoute, "/spec/to/name"), "elsewhere");
  expect_silence();
  EXPECT_FALSE(cluster.remove("Service/aodh-public").settle().get(kRoute));
}

TEST_F(TelemetryEndpoints, AStrayTargetIsPutRightAndCostsNoCertificate) {
  tls(true, true);
  aodh();
  issue_all();
  const auto uids = [&] {
    return Value::array({cluster.get(kRoute, "/metadata/uid"),
                         cluster.get("Certificate/aodh-public-route", "/metadata/uid"),
                         cluster.get("Certificate/aodh-public-svc", "/metadata/uid")});
  };
  const Value before = uids();
  cluster.patch(kRoute, "spec: {to: {name: stray}}").settle();
  EXPECT_EQ(cluster.get(kRoute, "/spec/to/name"), "aodh-public");
  EXPECT_EQ(uids(), before);
}

TEST_F(TelemetryEndpoints, MissingCrdsMatterOnlyWhereTheyAreNeeded) {
  for (const char* kind : {"Route", "Certificate", "Issuer"}) cluster.fail_sources(kind, kNotServed);
  aodh(false);
  report("Ready");
  EXPECT_EQ(readiness(), kCompleted);

  aodh(true);
  cluster.settle();
  EXPECT_THAT(readiness(), HasSubstr("the cluster does not serve routes in route.openshift.io/v1"));
  cluster.fail_sources("Route", "").settle();
  EXPECT_EQ(exposure(), kExposed);
}

TEST_F(TelemetryEndpoints, CloudKittyIsExposedLikeAodhAndBesideIt) {
  edit_telemetry("{template: {cloudkitty: {}}, cloudKittyApiOverride: {route: {spec: {host: kitty.test}}}}");
  tls(false, true);
  aodh();
  constexpr std::string_view kLabels = "{osctlplane: '', osctlplane-service: telemetry, service: cloudkitty}";
  service("cloudkitty-public", kLabels, "public", true);
  service("cloudkitty-internal", kLabels, "internal");
  issue_all();
  EXPECT_EQ(spec("/cloudkitty/cloudKittyAPI/override/service/public/endpointURL"), "http://kitty.test");
  EXPECT_EQ(spec("/cloudkitty/cloudKittyAPI/tls/api/internal/secretName"), "cert-cloudkitty-internal-svc");
  EXPECT_EQ(spec("/autoscaling/aodh/override/service/public/endpointURL"), "http://aodh.test");

  cluster.writes();
  cluster.patch(
      kChild, "spec: {metricStorage: {alertmanagerTls: {secretName: a}, prometheusClientCertSecret: {secretName: b}}}");
  EXPECT_THAT(cluster.settle().writes(), IsEmpty());
}

}  // namespace
}  // namespace reckon
