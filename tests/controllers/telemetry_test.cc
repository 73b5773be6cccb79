#include "tests/controllers/telemetry_story.h"

namespace reckon {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Telemetry = TelemetryStory;

constexpr std::string_view kForeignTelemetry = R"(
apiVersion: telemetry.openstack.org/v1beta1
kind: Telemetry
metadata:
  {namespace: os, name: telemetry, ownerReferences: [{apiVersion: x/v1, kind: Other, name: o, uid: u, controller: true}]}
spec: {theirs: 1}
)";

TEST_F(Telemetry, BuildsTheSpecFromTemplateAndVersion) {
  cluster.patch(kPlane, "spec: {nodeSelector: {a: b}, topologyRef: {name: t}}");
  cluster.patch(kVersion, "status: {containerImages: {ksmImage: null}}");
  edit_telemetry(R"({template: {
      ceilometer: {secret: "", customServiceConfig: "", serviceUser: "", apiTimeout: 0},
      autoscaling: {heatInstance: "", aodh: {secret: own, override: {service: {public: {metadata: {labels: {osctlplane: mine}}}}}}}}})")
      .settle();
  EXPECT_EQ(spec(""), yaml(R"(
nodeSelector: {a: b}
topologyRef: {name: t}
logging: {}
metricStorage: {prometheusTls: &ca {caBundleSecretName: combined-ca-bundle}}
ceilometer: {enabled: true, secret: main-secret, serviceUser: "", apiTimeout: 0, tls: *ca, ksmTls: *ca,
  mysqldExporterTLS: *ca, centralImage: central, computeImage: compute, ipmiImage: ipmi, proxyImage: proxy,
  notificationImage: notification, sgCoreImage: sgcore, mysqldExporterImage: mysqld, ksmImage: ""}
autoscaling:
  enabled: true
  heatInstance: heat
  aodh:
    {secret: own, databaseInstance: openstack, tls: *ca, apiImage: api, evaluatorImage: evaluator,
     notifierImage: notifier, listenerImage: listener, override: {service: {
       public: {metadata: {labels: {osctlplane: mine, osctlplane-service: telemetry}}},
       internal: {metadata: {labels: {osctlplane: "", osctlplane-service: telemetry}}}}}}
)"));
  EXPECT_THAT(cluster.writes(),
              ElementsAre("create Telemetry os/telemetry", "patch-status OpenStackControlPlane os/main"));
  EXPECT_EQ(readiness(), kInProgress);
  EXPECT_EQ(exposure(), "");
  expect_silence();

  edit_telemetry("{template: {nodeSelector: {}}}").settle();
  EXPECT_EQ(spec("/nodeSelector"), Value::object());
}

TEST_F(Telemetry, ReportsImagesOnlyOnceTheyRun) {
  report("Ready");
  EXPECT_EQ(readiness(), kCompleted);
  EXPECT_EQ(cluster.get(kPlane, "/status/containerImages"), cluster.get(kVersion, "/status/containerImages"));
  EXPECT_EQ(cluster.gauges(kPlane), yaml("[{name: telemetry_images_match, value: 1}]"));

  cluster.patch(kVersion, "status: {containerImages: {aodhAPIImage: newer, ksmImage: null}}").settle();
  EXPECT_EQ(readiness(), kInProgress);
  EXPECT_EQ(cluster.get(kPlane, "/status/containerImages/aodhAPIImage"), "api");
  EXPECT_EQ(cluster.waits_for(kPlane),
            "Telemetry os/telemetry to be ready (images that differ: ksmImage, aodhAPIImage)");

  report("Ready");
  EXPECT_EQ(cluster.get(kPlane, "/status/containerImages"), cluster.get(kVersion, "/status/containerImages"));
  EXPECT_EQ(cluster.waits_for(kPlane), "");
}

TEST_F(Telemetry, AnyOneImageSpoilsTheMatchAndAbsentIsNotEmpty) {
  for (const auto& [name, image] : cluster.get(kVersion, "/status/containerImages").members()) {
    if (name == "novaAPIImage") continue;
    report("Ready");
    cluster.patch(kVersion, fmt::format("status: {{containerImages: {{{}: newer}}}}", name)).settle();
    EXPECT_EQ(cluster.gauges(kPlane), yaml(fmt::format(R"([{{name: telemetry_images_match, value: 0}},
        {{name: telemetry_image_differs, value: 1, labels: {{image: {}}}}}])",
                                                       name)));
  }
  cluster.patch(kVersion, "status: {containerImages: {ksmImage: null}}");
  report("Ready");
  cluster.patch(kVersion, "status: {conditions: [], containerImages: {ksmImage: ''}}").settle();
  EXPECT_THAT(cluster.waits_for(kPlane), HasSubstr("(images that differ: ksmImage)"));
  EXPECT_EQ(cluster.gauges(kPlane).at("/1/labels/image"), "ksmImage");
}

TEST_F(Telemetry, DisablingForgetsEveryImageAndCountsAsAMatch) {
  cluster.patch(kPlane, "status: {conditions: [{type: Ready, status: 'False'}]}");
  report("Ready");
  edit_telemetry("{enabled: false}").settle();
  EXPECT_FALSE(cluster.get(kChild));
  EXPECT_EQ(cluster.get(kPlane, "/status/containerImages"), yaml("novaAPIImage: nova"));
  EXPECT_EQ(cluster.get(kPlane, "/status/conditions"), yaml("[{type: Ready, status: 'False'}]"));
  EXPECT_EQ(cluster.gauges(kPlane), yaml("[{name: telemetry_images_match, value: 1}]"));
  expect_silence();
}

TEST_F(Telemetry, DisablingDeletesOnceAndDoesNotWaitForFinalizers) {
  cluster.settle().patch(kChild, "metadata: {finalizers: [theirs]}").settle().writes();
  EXPECT_THAT(cluster.patch(kPlane, "spec: {telemetry: null}").settle().writes(),
              ElementsAre("delete Telemetry os/telemetry", "patch-status OpenStackControlPlane os/main"));
  EXPECT_EQ(readiness(), "");
  expect_silence();
}

TEST_F(Telemetry, AnotherControllersTelemetryIsNeitherWrittenNorDeleted) {
  cluster.given(kForeignTelemetry).settle();
  EXPECT_EQ(readiness(), failure("Telemetry os/telemetry is controlled by Other o"));
  edit_telemetry("{enabled: false}").settle();
  EXPECT_EQ(spec(""), yaml("theirs: 1"));
  EXPECT_EQ(readiness(), "");
}

TEST_F(Telemetry, OneWithoutAControllerIsAdopted) {
  cluster.given(kForeignTelemetry).patch(kChild, "metadata: {ownerReferences: null, labels: {a: b}}").settle();
  EXPECT_EQ(cluster.get(kChild, "/metadata/ownerReferences/0/name"), "main");
  EXPECT_EQ(cluster.get(kChild, "/metadata/labels/a"), "b");
  EXPECT_FALSE(spec("/theirs"));
}

TEST_F(Telemetry, OneErrorNamesEveryMissingField) {
  cluster.patch(kVersion, "status: {containerImages: {aodhAPIImage: null, ceilometerIpmiImage: null}}");
  edit_telemetry("{template: null}").settle();
  EXPECT_THAT(readiness(), AllOf(HasSubstr(failure("")), HasSubstr("spec.telemetry.template.ceilometer.enabled"),
                                 HasSubstr("spec.telemetry.template.autoscaling.enabled"),
                                 HasSubstr("status.containerImages.aodhAPIImage"),
                                 HasSubstr("status.containerImages.ceilometerIpmiImage")));
  EXPECT_FALSE(cluster.get(kChild));
  expect_silence();
}

TEST_F(Telemetry, WaitsForItsVersion) {
  const Value version = cluster.get(kVersion);
  cluster.remove(kVersion).settle();
  EXPECT_EQ(readiness(), kNotStarted);
  EXPECT_EQ(cluster.waits_for(kPlane), "OpenStackVersion os/main");
  EXPECT_FALSE(cluster.given_object(version.without("/status/conditions")).settle().get(kChild));
  EXPECT_TRUE(cluster.given_object(version).settle().get(kChild));
}

TEST_F(Telemetry, AMinorUpdateWaitsForAllSixEarlierPhases) {
  report("Ready");
  cluster.patch(kPlane, "status: {deployedVersion: '1'}");
  cluster.patch(kVersion, "{spec: {targetVersion: '2'}, status: {containerImages: {aodhAPIImage: newer}}}").settle();
  for (const std::string phase : {"OVNControlplane", "OVNDataplane", "RabbitMQ", "MariaDB", "Memcached", "Keystone"}) {
    EXPECT_EQ(readiness(), kNotStarted);
    EXPECT_EQ(spec("/autoscaling/aodh/apiImage"), "api");
    EXPECT_THAT(cluster.waits_for(kPlane), HasSubstr("MinorUpdate" + phase));
    const std::string status = "/status/conditions/[type=MinorUpdate" + phase + "]";
    const Value done = Value::object({{"type", "MinorUpdate" + phase}, {"status", "True"}});
    cluster.given_object(cluster.get(kVersion).with(status, done)).settle();
  }
  EXPECT_EQ(spec("/autoscaling/aodh/apiImage"), "newer");
}

TEST_F(Telemetry, ADeletedControlPlaneIsLeftToTheGarbageCollector) {
  cluster.patch(kPlane, "metadata: {finalizers: [theirs]}").remove(kPlane);
  EXPECT_THAT(cluster.settle().writes(), IsEmpty());
}

TEST_F(Telemetry, DefaultsAndAWebhooksImagesSettleAndCountAsReady) {
  cluster.cluster().admission = [](const Key& key, const Value& object) {
    if (key.kind() != "Telemetry") return object;
    return object.with("/spec/logging/port", 10514)
        .with("/spec/ceilometer/ksmImage", "filled")
        .with("/spec/x", Value::object());
  };
  cluster.patch(kVersion, "status: {containerImages: {ksmImage: null}}");
  report("Ready");
  EXPECT_EQ(readiness(), kCompleted);
  expect_silence();
  EXPECT_FALSE(cluster.patch(kChild, "spec: {added: 1}").settle().get(kChild, "/spec/added"));
}

TEST_F(Telemetry, InShadowModeDefaultsAloneDoNotMakeItLookUnready) {
  cluster.cluster().admission = [](const Key& key, const Value& object) {
    return key.kind() == "Telemetry" ? object.with("/spec/logging/port", 10514) : object;
  };
  report("Ready");
  Scenario shadow({telemetry::controller()}, [](Settings& settings) { settings.shadow = true; });
  check_paths(shadow, "telemetry");
  for (const auto& [key, object] : cluster.cluster().objects()) shadow.given_object(object);
  shadow.patch(kChild, "status: {observedGeneration: 1}").settle();
  const std::vector<Value> bodies = shadow.decided_bodies();
  EXPECT_THAT(bodies, ElementsAre(yaml("spec: {logging: {port: null}}")));
}

TEST_F(Telemetry, ARefusalIsReportedUntilTheWriteGoesThrough) {
  cluster.cluster().admission = [](const Key& key, const Value& object) {
    return key.kind() == "Telemetry" ? yaml("{kind: Status, code: 422, reason: Invalid, message: bad port}") : object;
  };
  cluster.advance(kMinute);
  EXPECT_EQ(readiness(), failure("the API server refused Telemetry os/telemetry: 422 Invalid: bad port"));
  cluster.cluster().admission = {};
  cluster.advance(2 * kMinute);
  EXPECT_EQ(readiness(), kInProgress);
}

TEST_F(Telemetry, CloudKittysImagesAreReportedEvenWithoutIt) {
  cluster.patch(kVersion,
                "status: {containerImages: {cloudkittyAPIImage: kitty-api, cloudkittyProcImage: kitty-proc}}");
  report("Ready");
  EXPECT_FALSE(spec("/cloudkitty"));
  EXPECT_EQ(cluster.get(kPlane, "/status/containerImages"), cluster.get(kVersion, "/status/containerImages"));

  cluster.patch(kPlane, "spec: {messagingBus: {cluster: rpc}, notificationsBus: {cluster: notes}}");
  edit_telemetry("{template: {cloudkitty: {secret: ''}, ceilometer: {notificationsBus: {cluster: own}}}}").settle();
  EXPECT_EQ(spec("/cloudkitty").without("/cloudKittyAPI/override"), yaml(R"(
      {secret: main-secret, storageClass: local, messagingBus: {cluster: rpc},
       cloudKittyAPI: {containerImage: kitty-api, tls: &ca {caBundleSecretName: combined-ca-bundle}},
       cloudKittyProc: {containerImage: kitty-proc, tls: *ca}})"));
  EXPECT_EQ(spec("/autoscaling/aodh/notificationsBus/cluster"), "notes");
  EXPECT_EQ(spec("/ceilometer/notificationsBus/cluster"), "own");

  edit_telemetry("{enabled: false}").settle();
  EXPECT_EQ(cluster.get(kPlane, "/status/containerImages"), yaml("novaAPIImage: nova"));
}

TEST_F(Telemetry, ApplicationCredentialsAreRefusedByName) {
  edit_telemetry("{applicationCredentialAodh: {enabled: true}}").settle();
  EXPECT_EQ(readiness(), kInProgress);
  cluster.patch(kPlane, "spec: {applicationCredential: {enabled: true}}").settle();
  EXPECT_THAT(readiness(), HasSubstr(failure("spec.telemetry.applicationCredentialAodh.enabled")));
}

TEST_F(Telemetry, PathsAreCheckedAgainstTheCrds) {
  edit_telemetry("{template: {ceilometer: {enabeld: true}}}");
  EXPECT_THAT([&] { cluster.settle(); }, throws_unknown_path("writes /spec/ceilometer/enabeld of Telemetry"));
}

}  // namespace
}  // namespace reckon
