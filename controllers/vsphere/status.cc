#include "controllers/vsphere/status.h"

#include <fmt/core.h>

#include "controllers/vsphere/kinds.h"

namespace reckon::vsphere {
namespace {

constexpr std::string_view kConditions = "/status/conditions";
constexpr std::string_view kDeprecatedConditions = "/status/deprecated/v1beta1/conditions";
constexpr std::string_view kPausedAnnotation = "cluster.x-k8s.io/paused";

constexpr const char* kReady = "Ready";
constexpr const char* kPaused = "Paused";
constexpr Name kVCenter{"VCenterAvailable", "VCenterAvailable"};
constexpr Name kCredentials{"Available", "CredentialsAvailable"};
constexpr Name kModules{"ClusterModulesReady", "ClusterModulesAvailable"};
constexpr Problem kOddVersion{{"InvalidVCenterVersion", "MissingVCenterVersion"}, "Warning"};

std::string item_of(std::string_view list, std::string_view type) { return fmt::format("{}/[type={}]", list, type); }

}  // namespace

Status::Status(const View& view, const Object& object)
    : view_(view),
      object_(object),
      is_v1beta2_(object.key().api_version() != kV1Beta1),
      is_cluster_(object.key().kind() == kVSphereCluster.kind),
      available_(is_cluster_ ? kVCenter : kCredentials),
      change_(Change::edit(object)) {}

Change Status::connected(const Value& version) {
  constexpr const char* kNoVersion = "vCenter API version not set";
  version ? summarize() : summarize(kModules.v1beta2, kNoVersion);
  set_available();
  version ? withdraw(kModules, kOddVersion) : set_false(kModules, kOddVersion, kNoVersion);
  if (version) change_.set("/status/vCenterVersion", version);
  return change_.set(is_v1beta2_ ? "/status/initialization/provisioned" : "/status/ready", true);
}

Change Status::claimed() {
  set_available();
  return change_.set("/status/ready", true);
}

Change Status::outclaimed(const std::string& why) {
  change_.set("/status/ready", is_v1beta2_ ? Value(false) : Value());
  return unavailable(kSecretInUse, why);
}

Change Status::unavailable(const Problem& problem, const std::string& why) {
  summarize(available_.v1beta2, why);
  set_false(available_, problem, why);
  set_v1beta1({kReady, "False", problem.reason.v1beta1, problem.severity, why});
  set_unpaused();
  return change_;
}

Change Status::paused(const std::string& why) {
  set_v1beta2({kPaused, "True", kPaused, "", why});
  return change_;
}

Change Status::deleting() {
  summarize(available_.v1beta2, "Deleting");
  set_v1beta2({available_.v1beta2, "False", "Deleting"});
  set_unpaused();
  return change_;
}

Change Status::undecided() {
  if (object_.condition(available_.v1beta2, "reason").str() == kKindNotServed.reason.v1beta2) {
    withdraw(available_, kKindNotServed);
    withdraw({kReady, kReady}, {{"NotReady", kKindNotServed.reason.v1beta1}, ""});
  }
  if (object_.condition_is_true(kPaused)) set_unpaused();
  return change_;
}

void Status::set_available() {
  set_v1beta1({available_.v1beta1, "True"});
  set_v1beta1({kReady, "True"});
  set_v1beta2({available_.v1beta2, "True", "Available"});
  set_unpaused();
}

void Status::set_false(const Name& type, const Problem& problem, const std::string& why) {
  set_v1beta1({type.v1beta1, "False", problem.reason.v1beta1, problem.severity, why});
  set_v1beta2({type.v1beta2, "False", problem.reason.v1beta2, "", why});
}

// Only a condition with this problem's reason, since CAPV may have set it for another.
void Status::withdraw(const Name& type, const Problem& problem) {
  const auto remove = [&](std::string_view list, std::string_view name, std::string_view reason) {
    const std::string item = item_of(list, name);
    if (object_.str(item + "/reason") == reason) change_.set(item, {});
  };
  remove(is_v1beta2_ ? kDeprecatedConditions : kConditions, type.v1beta1, problem.reason.v1beta1);
  if (is_v1beta2_) remove(kConditions, type.v1beta2, problem.reason.v1beta2);
}

// v1beta2's `Ready`, which an identity does not have.
void Status::summarize(std::string_view failing_type, std::string_view why) {
  if (!is_cluster_) return;
  set_v1beta2(failing_type.empty()
                  ? Condition{kReady, "True", kReady}
                  : Condition{kReady, "False", "NotReady", "", fmt::format("* {}: {}", failing_type, why)});
}

void Status::set_unpaused() { set_v1beta2({kPaused, "False", "NotPaused"}); }

void Status::set_v1beta1(const Condition& condition) {
  constexpr ConditionStyle kStyle = ConditionStyle::kClusterApi;
  if (is_v1beta2_) {
    change_.set(kDeprecatedConditions,
                with_condition(change_.at(kDeprecatedConditions), condition, kStyle, view_.now()));
  } else {
    change_.set_condition(condition, kStyle);
  }
}

void Status::set_v1beta2(const Condition& condition) {
  if (!is_v1beta2_) return;
  const std::string item = item_of(kConditions, condition.type);
  change_.set_condition(condition, ConditionStyle::kKubernetes);
  change_.set(item, change_.at(item).with_member("observedGeneration", object_.at("/metadata/generation")));
}

std::string why_paused(const Object& object, const Object& owner) {
  if (object.annotation(kPausedAnnotation)) return fmt::format("it has the annotation {}", kPausedAnnotation);
  return owner.at("/spec/paused").is_true() ? owner.key().to_string() + " has spec.paused" : "";
}

}  // namespace reckon::vsphere
