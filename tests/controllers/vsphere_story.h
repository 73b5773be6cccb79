#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "controllers/vsphere/vsphere.h"
#include "reckon/config.h"
#include "reckon/scenario.h"
#include "reckon/text.h"
#include "tests/controllers/crds.h"

namespace reckon {

class VSphere : public testing::Test {
 protected:
  VSphere() {
    check_paths(world, "vsphere");
    world.answerer = [this](const Key& question) {
      if (question.kind() == vsphere::kCredentialsFile.name) return file;
      return question_arguments(question)["server"].str() == "hung" ? Value() : vcenter;
    };
  }

  void TearDown() override {
    world.settle();
    EXPECT_THAT(world.restart().settle().writes(), testing::IsEmpty());
    EXPECT_THAT(world.divergences(), testing::IsEmpty());
  }

  Scenario& cluster(std::string_view name, std::string_view spec = "server: vc") {
    return world.given(fmt::format(R"(
{{apiVersion: cluster.x-k8s.io/{2}, kind: Cluster, metadata: {{name: {0}, namespace: ns}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/{3}
kind: VSphereCluster
metadata:
  {{name: {0}, namespace: ns, ownerReferences: [{{apiVersion: cluster.x-k8s.io/{2}, kind: Cluster, name: {0}}}]}}
spec: {{{1}}})",
                                   name, spec, cluster_version, version));
  }

  Scenario& secret(std::string_view ns) {
    return world.given(
        fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: s, namespace: {}}}, data: {{username: dQ==, "
                    "password: {}}}}}",
                    ns, base64_encode("canary")));
  }

  Scenario& identity(std::string_view name, std::string_view more = "") {
    return world.given(fmt::format(
        "{{apiVersion: infrastructure.cluster.x-k8s.io/{}, kind: VSphereClusterIdentity, metadata: {{name: {}}}, "
        "spec: {{secretName: s, {}}}}}",
        version, name, more));
  }

  Value condition(std::string_view object, std::string_view type) const {
    return world.get(object, fmt::format("/status/conditions/[type={}]", type))
        .without("/lastTransitionTime")
        .without("/type");
  }

  std::string complaint(std::string_view name = "a") const {
    return std::string(condition(fmt::format("VSphereCluster/{}", name), "VCenterAvailable")["message"].str());
  }

  // The session questions that are open.
  std::vector<Value> sessions() const {
    std::vector<Value> asked;
    for (const Key& question : world.questions()) {
      if (question.kind() == vsphere::kSession.name) asked.push_back(question.name_value());
    }
    return asked;
  }

  static constexpr std::string_view kOwnSecret = "server: vc, identityRef: {kind: Secret, name: s}";
  static constexpr std::string_view kByIdentity = "server: vc, identityRef: {kind: VSphereClusterIdentity, name: i}";
  const Value kTrue = yaml("status: 'True'");
  std::string version = "v1beta1";
  std::string cluster_version = "v1beta1";
  Value file = yaml("revision: 1");
  Value vcenter = yaml("version: 7.0.3");
  Scenario world{{vsphere::controller()},
                 [](Settings& s) { s.config = default_config(std::array{vsphere::controller()}); }};
};

}  // namespace reckon
