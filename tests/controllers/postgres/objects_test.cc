// What a Cluster's spec adds to its objects, and the kinds that depend on a Cluster.
#include "tests/controllers/postgres/story.h"

namespace reckon {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class PostgresObjects : public PostgresStory {
 protected:
  PostgresObjects()
      : PostgresStory(
            "{OPERATOR_NAMESPACE: ops, MONITORING_QUERIES_CONFIGMAP: all, capabilities: {podMonitors: true}}") {}
};

TEST_F(PostgresObjects, AManagedServiceKeepsItsNodePortAndLosesWhatItsTemplateLoses) {
  const auto services = [](std::string_view spec, std::string_view strategy = "patch") {
    return fmt::format(
        "managed: {{services: {{disabledDefaultServices: [r], additional: [{{selectorType: rw, updateStrategy: {}, "
        "serviceTemplate: {{metadata: {{name: lb}}, spec: {}}}}}]}}}}",
        strategy, spec);
  };
  healthy_cluster(services("{type: LoadBalancer, loadBalancerClass: c}"));
  EXPECT_FALSE(scenario.get("Service/db-r"));
  EXPECT_TRUE(status("certificates/serverAltDNSNames").contains("lb.a.svc"));
  const Value first = uid("Service/lb");
  scenario.given_object(scenario.get("Service/lb").with("/spec/ports/0/nodePort", 30001));
  change(fmt::format("spec: {{{}}}", services("{type: LoadBalancer}")));
  EXPECT_FALSE(scenario.get("Service/lb", "/spec/loadBalancerClass"));
  EXPECT_EQ(scenario.get("Service/lb", "/spec/ports/0/nodePort"), 30001);
  change(fmt::format("spec: {{{}}}", services("{type: LoadBalancer}", "replace")));
  EXPECT_EQ(uid("Service/lb"), first);
  change(fmt::format("spec: {{{}}}", services("{type: NodePort}", "replace")));
  EXPECT_NE(uid("Service/lb"), first);
  change("spec: {managed: null}");
  EXPECT_FALSE(scenario.get("Service/lb"));
  EXPECT_TRUE(scenario.get("Service/db-r"));
}

TEST_F(PostgresObjects, DefaultQueriesAreCopiedAndAPodMonitorComesAndGoes) {
  scenario.given("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: ops, name: all}, data: {queries: q}}");
  healthy_cluster("monitoring: {enablePodMonitor: true, tls: {enabled: true}}");
  EXPECT_EQ(scenario.get("ConfigMap/cnpg-default-monitoring", "/data/queries"), "q");
  EXPECT_TRUE(scenario.get("Role/db", "/rules/0/resourceNames").contains("cnpg-default-monitoring"));
  EXPECT_EQ(scenario.get("PodMonitor/db", "/spec/podMetricsEndpoints/0/tlsConfig/ca/secret/name"), "db-ca");
  change("spec: {monitoring: {enablePodMonitor: false}}");
  EXPECT_FALSE(scenario.get("PodMonitor/db"));
}

TEST_F(PostgresObjects, AUsersCertificatesAreLoadedOnlyOnceTheyAreThere) {
  healthy_cluster();
  change("spec: {certificates: {serverCASecret: their-ca, serverTLSSecret: their-tls}}");
  EXPECT_THAT(status("phaseReason").str(),
              HasSubstr("Secret their-ca of spec.certificates.serverCASecret: it does not exist"));
  EXPECT_EQ(status("certificates/serverCASecret"), "db-ca");
  for (const auto& [ours, theirs] : {std::pair("Secret/db-ca", "their-ca"), {"Secret/db-server", "their-tls"}})
    scenario.given_object(scenario.get(ours)
                              .without("/data/ca.key")
                              .with_member("metadata", Value::object({{"namespace", "a"}, {"name", theirs}})));
  run();
  EXPECT_EQ(status("phase"), kHealthy);
  EXPECT_EQ(status("certificates/serverTLSSecret"), "their-tls");
  EXPECT_EQ(status("certificates/clientCASecret"), "db-ca");
  EXPECT_THAT(scenario.advance(100 * kDay).writes(), Each(Not(HasSubstr("their"))));
}

TEST_F(PostgresObjects, TheStatusHasWhatTheInstanceManagerCannotLookUp) {
  scenario.given(R"({apiVersion: v1, kind: Node, metadata: {name: node-db-1, labels: {zone: north}}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: pw}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: a, name: web, labels: {app: web}}, status: {phase: Failed, podIPs: [{ip: 192.0.2.8}]}})");
  healthy_cluster(
      R"({instances: 1, podSelectorRefs: [{name: w, selector: {matchLabels: {app: web}}}], managed: {roles: [{name: r, passwordSecret: {name: pw}}]},
      postgresql: {syncReplicaElectionConstraint: {enabled: true, nodeLabelsAntiAffinity: [zone]}}})");
  EXPECT_EQ(status("topology/instances/db-1/zone"), "north");
  EXPECT_EQ(status("secretsResourceVersion/managedRoleSecretVersion/pw"),
            scenario.get("Secret/pw", "/metadata/resourceVersion"));
  EXPECT_EQ(status("podSelectorRefs"), yaml("[{name: w}]"));
  scenario.patch("Pod/web", "status: {phase: Running}").settle();
  EXPECT_EQ(status("podSelectorRefs/0/ips"), yaml("[192.0.2.8]"));
}

TEST_F(PostgresObjects, AMaintenanceWindowLiftsTheBudgetOrMovesAStandby) {
  healthy_cluster("nodeMaintenanceWindow: {inProgress: true}");
  EXPECT_FALSE(scenario.get("PodDisruptionBudget/db"));
  world.stuck = {"db-3"};
  scenario.patch(
      "Pod/db-3",
      "status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}");
  run();
  EXPECT_THAT(writes_starting("delete"), IsEmpty());
  change("spec: {nodeMaintenanceWindow: {reusePVC: false}}");
  EXPECT_THAT(writes_starting("delete"), Contains("delete PersistentVolumeClaim a/db-3"));
}

TEST_F(PostgresObjects, ADatabaseIsReleasedWhenItsClusterGoes) {
  healthy_cluster("instances: 1");
  create("Database", "d", yaml("cluster: {name: db}"));
  scenario.patch(
      "Database/d",
      "{metadata: {finalizers: [cnpg.io/deleteDatabase, other]}, status: {applied: true, observedGeneration: 1}}");
  EXPECT_THAT(scenario.settle().writes(), IsEmpty());
  scenario.remove("Cluster/db").settle();
  EXPECT_EQ(scenario.get("Database/d", "/metadata/finalizers"), yaml("[other]"));
  EXPECT_FALSE(scenario.get("Database/d", "/status/observedGeneration"));
}

TEST_F(PostgresObjects, ADatabaseRoleGetsItsSecretAndItsCertificate) {
  healthy_cluster("instances: 1");
  scenario.given("{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: pw}}");
  create("DatabaseRole", "r",
         yaml("{cluster: {name: db}, name: reader, passwordSecret: {name: pw}, clientCertificate: {enabled: true}}"));
  run();
  EXPECT_TRUE(scenario.get("Role/db", "/rules/1/resourceNames").contains("pw"));
  EXPECT_EQ(scenario.get("DatabaseRole/r", "/status/conditions/0/message"),
            scenario.get("Secret/pw", "/metadata/resourceVersion"));
  EXPECT_TRUE(scenario.get("Secret/r-client-cert", "/data/tls.crt"));
  scenario.patch("DatabaseRole/r", "spec: {clientCertificate: null}").settle();
  EXPECT_FALSE(scenario.get("Secret/r-client-cert"));
}

class PostgresTakeover : public PostgresStory {
 protected:
  // What a shadow with this configuration says of the Cluster as it is now.
  std::string risks(std::string_view config = "{}") {
    Scenario shadow({postgres_controller()}, [&](Settings& settings) {
      settings.shadow = true;
      settings.config = yaml(config);
    });
    const Controller controller = postgres_controller();
    for (const Use& use : controller.uses) {
      for (const Value& object : scenario.cluster().list(Key(use.kind, "a", ""))) shadow.given_object(object);
    }
    shadow.answerer = [&](const Key& question) { return world.answer(question); };
    const Value verdict = shadow.settle().gauges("Cluster/db").at("/[name=takeover_safe]");
    EXPECT_EQ(verdict["value"], verdict.at("/labels/risks").empty() ? 1 : 0);
    return std::string(verdict.at("/labels/risks").str());
  }
};

TEST_F(PostgresTakeover, AShadowNamesWhatWouldComeToHarm) {
  healthy_cluster("resources: {requests: {cpu: 0.5, memory: 1024Mi}}");
  change("spec: {resources: {requests: {cpu: 500m, memory: 1Gi}}}");
  EXPECT_THAT(writes_starting("delete"), IsEmpty());
  EXPECT_EQ(risks(), "");
  EXPECT_THAT(risks("OPERATOR_IMAGE_NAME: other"),
              HasSubstr("db-1 would restart, since its /spec/initContainers/bootstrap-controller/image differs"));
  EXPECT_EQ(risks("KUBERNETES_CLUSTER_DOMAIN: other"), "Secret db-server would change");
  world.unreachable = {"db-2"};
  EXPECT_EQ(risks(), "reckon cannot reach db-2 on port 8000");
  scenario.patch("Cluster/db", "spec: {aLaterField: 1}");
  EXPECT_THAT(risks(), HasSubstr("spec.aLaterField"));
}

}  // namespace
}  // namespace reckon
