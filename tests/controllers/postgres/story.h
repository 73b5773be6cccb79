#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "controllers/postgres/postgres.h"
#include "controllers/postgres/workload/fake_postgres.h"
#include "reckon/admission.h"
#include "reckon/patch.h"
#include "reckon/scenario.h"
#include "tests/controllers/crds.h"
#include "tests/support/postgres_violations.h"

namespace reckon {

constexpr std::string_view kHealthy = "Cluster in healthy state";

// Cluster a/db in a fake world. The invariants are checked before every write, and the log must replay at the end.
class PostgresStory : public ::testing::Test {
 protected:
  explicit PostgresStory(std::string_view config = "{}")
      : scenario({postgres_controller()}, [&](Settings& settings) { settings.config = yaml(config); }) {
    check_paths(scenario, "postgres");
    scenario.answerer = [this](const Key& question) { return world.answer(question); };
    scenario.cluster().admission = [this](const Key& key, const Value& object) {
      check_invariants();
      if (key.kind() == "Cluster") note(object.at("/status/targetPrimary"), targets);
      if (key.kind() == "Cluster") note(object.at("/status/phase"), phases);
      return key.kind() == refused_kind ? yaml("{kind: Status, code: 403, reason: Forbidden, message: no}") : object;
    };
  }

  void TearDown() override {
    check_invariants();
    EXPECT_THAT(scenario.divergences(), ::testing::IsEmpty());
  }

  void check_invariants() {
    if (!checking) return;
    EXPECT_THAT(postgres_violations(scenario.cluster()), ::testing::IsEmpty());
  }

  void create(std::string_view kind, std::string_view name, const Value& spec) {
    scenario.given_object(Value::object({{"apiVersion", "postgresql.cnpg.io/v1"},
                                         {"kind", kind},
                                         {"metadata", Value::object({{"namespace", "a"}, {"name", name}})},
                                         {"spec", spec}}));
  }

  void create_cluster(std::string_view spec = "{}", std::string_view name = "db") {
    create("Cluster", name,
           apply_merge_patch(yaml("{instances: 3, imageName: 'pg:15.1', storage: {size: 1Gi}}"), yaml(spec)));
  }

  void healthy_cluster(std::string_view spec = "{}") {
    create_cluster(spec);
    run();
    ASSERT_EQ(status("phase"), kHealthy) << scenario.waits_for("Cluster/db");
    scenario.advance(kMinute).writes();
    targets = {};
    phases = {};
  }

  // Until neither reckon nor the world has anything left to do.
  void run() {
    for (int steps = 0; scenario.settle(), world.step(scenario.now()); ++steps) {
      ASSERT_LT(steps, 200);
      if (restarting) scenario.restart();
    }
  }

  void change(std::string_view patch) {
    scenario.patch("Cluster/db", patch);
    run();
  }

  // Overlays what one Pod says.
  void say(const std::string& pod, const std::string& fields) {
    world.edit_status = [=](std::string_view name, const Value& status) {
      return name == pod ? apply_merge_patch(status, yaml(fields)) : status;
    };
  }

  void crash(const char* pod) {
    world.crashed.insert(pod);
    world.step(scenario.now());
    run();
  }

  Value status(std::string_view field) const { return scenario.get("Cluster/db", fmt::format("/status/{}", field)); }
  Value condition(std::string_view type) const { return status(fmt::format("conditions/[type={}]/message", type)); }
  Value uid(std::string_view name) const { return scenario.get(name, "/metadata/uid"); }
  Value role(std::string_view pod) const {
    return scenario.get(fmt::format("Pod/{}", pod), "/metadata/labels/cnpg.io~1instanceRole");
  }

  // What the validating webhook says to this patch of the Cluster: "" if it admits it.
  std::string denial(std::string_view patch) const {
    const std::vector<Webhook> hooks = webhooks_of(std::array{postgres_controller()});
    const Value stored = scenario.get("Cluster/db");
    const Value review =
        yaml("{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: UPDATE}}")
            .with("/request/object", apply_merge_patch(stored, yaml(patch)))
            .with("/request/oldObject", stored);
    return std::string(answer_review(hooks[1], review, {}).value().at("/response/status/message").str());
  }

  std::vector<std::string> writes_starting(std::string_view prefix) {
    std::vector<std::string> found = scenario.writes();
    std::erase_if(found, [&](const std::string& write) { return !write.starts_with(prefix); });
    return found;
  }

  Scenario scenario;
  FakePostgres world{scenario.cluster()};
  bool restarting = false;  // reckon restarts after each step of the world.
  bool checking = true;
  std::string refused_kind;
  std::vector<std::string> targets;  // Each that reckon's writes have held, without repeats.
  std::vector<std::string> phases;

 private:
  static void note(const Value& value, std::vector<std::string>& seen) {
    if (value && (seen.empty() || seen.back() != value.str())) seen.emplace_back(value.str());
  }
};

}  // namespace reckon
