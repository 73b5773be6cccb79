#include "adapters/rbac/rbac.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "adapters/config/configuration.h"
#include "adapters/kube/diagnosis_kinds.h"
#include "core/webhooks/certificates.h"
#include "reckon/text.h"
#include "replay/history/kind_names.h"

namespace reckon {
namespace {

constexpr std::string_view kRbacGroup = "rbac.authorization.k8s.io";
constexpr std::string_view kAdmissionGroup = "admissionregistration.k8s.io";
constexpr std::string_view kRead = "get,list,watch";
constexpr std::string_view kFollow = "list,watch";

// What one role allows.
class Rules {
 public:
  // An empty `name` means every object.
  void allow(std::string_view group, std::string_view resource, std::string_view verbs, std::string_view name = {}) {
    for (const std::string_view verb : split(verbs, ','))
      verbs_[{std::string(group), std::string(resource), std::string(name)}].emplace(verb);
  }

  // Resources of a group that have the same verbs share a rule.
  Value to_value() const {
    std::map<std::tuple<std::string, std::string, std::set<std::string>>, Value> resources;
    for (const auto& [target, verbs] : verbs_) {
      Value& list = resources[{std::get<0>(target), std::get<2>(target), verbs}];
      list = list.appended(std::get<1>(target));
    }
    Value rules;
    for (const auto& [rule, list] : resources) {
      const auto& [group, name, verbs] = rule;
      rules = rules.appended(Value::object({{"apiGroups", Value::array({group})},
                                            {"resources", list},
                                            {"resourceNames", name.empty() ? Value() : Value::array({name})},
                                            {"verbs", Value::array(std::vector<Value>(verbs.begin(), verbs.end()))}}));
    }
    return rules;
  }

 private:
  std::map<std::tuple<std::string, std::string, std::string>, std::set<std::string>> verbs_;
};

class Planner {
 public:
  explicit Planner(const Installation& installation) : installation_(installation) {}

  void add_process() {
    const Installation& wanted = installation_;
    cluster().allow("", kNamespace.resource, "get", "kube-system");
    for (const std::string& lease : wanted.lease_names) {
      // A rule cannot name an object that is yet to be created.
      roles_[wanted.lease_namespace].allow("coordination.k8s.io", "leases", "create");
      roles_[wanted.lease_namespace].allow("coordination.k8s.io", "leases", "get,update", lease);
    }
    if (!wanted.config_map.empty()) roles_[wanted.home].allow("", kConfigMap.resource, "get", wanted.config_map);
    if (!wanted.secret.empty()) roles_[wanted.home].allow("", kSecret.resource, "get", wanted.secret);
    for (const Installation::Resource& resource : wanted.recorded) {
      for (Rules* rules : roles_for(resource.scope, false)) rules->allow(resource.group, resource.plural, kRead);
    }
    if (wanted.diagnosis) add_diagnosis();
  }

  void add(const Controller& controller) {
    const bool has_home = std::ranges::any_of(controller.config, names_own_namespace, &ConfigKey::name);
    for (const Use& use : controller.uses) {
      if (use.watch == Watch::kOtherCluster) continue;
      if (group_of(use.kind.api_version) == kAdmissionGroup && controller.webhook_certificates) {
        add_webhook_configurations(*controller.webhook_certificates, use);
        continue;
      }
      const bool at_home = has_home && (use.watch == Watch::kAsRead || is_read_at_home(use.kind));
      for (Rules* rules : roles_for(use.kind.scope, at_home)) allow(*rules, use);
    }
    if (installation_.read_only) return;
    add_owners(controller);
    add_events(controller);
    for (const Grant& grant : controller.grants) {
      for (const std::string_view resource : split(grant.resources, ',')) {
        for (Rules* rules : roles_for(Scope::kNamespaced, false)) rules->allow(grant.group, resource, grant.verbs);
      }
    }
  }

  std::vector<Value> objects() const {
    std::vector<Value> objects;
    const Value subject = Value::object({{"kind", "ServiceAccount"},
                                         {"name", installation_.account_name},
                                         {"namespace", installation_.account_namespace}});
    for (const auto& [ns, rules] : roles_) {
      const std::string kind = ns.empty() ? "ClusterRole" : "Role";
      const Value base = Value::object(
          {{"apiVersion", std::string(kRbacGroup) + "/v1"},
           {"metadata", Value::object({{"name", installation_.name}, {"namespace", Value(ns).unless_empty()}})}});
      objects.push_back(base.with_member("kind", kind).with_member("rules", rules.to_value()));
      objects.push_back(
          base.with_member("kind", kind + "Binding")
              .with_member("roleRef",
                           Value::object({{"apiGroup", kRbacGroup}, {"kind", kind}, {"name", installation_.name}}))
              .with_member("subjects", Value::array({subject})));
    }
    return objects;
  }

 private:
  Rules& cluster() { return roles_[""]; }

  std::vector<Rules*> roles_for(Scope scope, bool at_home) {
    if (scope == Scope::kCluster || installation_.namespaces.empty()) return {&cluster()};
    std::vector<Rules*> roles;
    roles.reserve(installation_.namespaces.size() + 1);
    for (const std::string& ns : installation_.namespaces) roles.push_back(&roles_[ns]);
    if (at_home) roles.push_back(&roles_[installation_.home]);
    return roles;
  }

  // Only a wildcard covers custom resources to come. With `get` it would also open nodes/proxy and pods/exec.
  void add_diagnosis() {
    for (Rules* rules : roles_for(Scope::kNamespaced, false)) rules->allow("*", "*", kFollow);
    if (installation_.namespaces.empty()) return;
    for (const BuiltinKind& kind : builtin_kinds()) {
      if (kind.scope == Scope::kCluster && diagnosis_needs(kind.group, kind.resource))
        cluster().allow(kind.group, kind.resource, kFollow);
    }
  }

  // Certificate upkeep reads these beside the operator, however the rest of its controller watches them.
  bool is_read_at_home(const Kind& kind) const {
    return installation_.webhooks &&
           std::ranges::any_of(webhook_pki::uses(), [&](const Use& use) { return type_of(use.kind) == type_of(kind); });
  }

  void allow(Rules& rules, const Use& use, std::string_view name = {}) const {
    const std::string_view group = group_of(use.kind.api_version);
    const std::string resource(use.kind.resource);
    const int rights = installation_.read_only ? int{kReadOnly} : use.rights;
    rules.allow(group, resource, kRead, name);
    if ((rights & kMayCreate) != 0) rules.allow(group, resource, "create");
    if ((rights & kMayPatch) != 0) rules.allow(group, resource, "patch", name);
    if ((rights & kMayDelete) != 0) rules.allow(group, resource, "delete", name);
    if ((rights & kMayPatchStatus) != 0) rules.allow(group, resource + "/status", "patch", name);
    if ((rights & kMayScale) != 0) rules.allow(group, resource + "/scale", "patch", name);
    if ((rights & kMayEvict) != 0) rules.allow(group, resource + "/eviction", "create", name);
    // A WebSocket begins with a GET, for which newer API servers ask for both rights.
    if ((rights & kMayExec) != 0) rules.allow(group, resource + "/exec", "create,get", name);
  }

  // Whoever may patch any webhook configuration can read and change every request, so only ours are named.
  void add_webhook_configurations(const WebhookCertificates& names, const Use& use) {
    if (!installation_.webhooks) return;
    for (const bool suffix : {false, true}) {
      const Value config = Value::object({{"MANAGE_WEBHOOK_CONFIGURATIONS", true},
                                          {"ENABLE_WEBHOOK_NAMESPACE_SUFFIX", suffix},
                                          {kOperatorNamespaceKey, installation_.home}});
      for (const Key& key : webhook_pki::injected_configurations(names, config)) {
        if (key.type() == type_of(use.kind)) allow(cluster(), use, key.name());
      }
    }
    if (!installation_.read_only) roles_[installation_.home].allow("apps", "deployments/finalizers", "update");
  }

  // Where OwnerReferencesPermissionEnforcement is on, as in OpenShift, blockOwnerDeletion needs this of the owner.
  void add_owners(const Controller& controller) {
    if (std::ranges::none_of(controller.uses, [](const Use& use) { return (use.rights & kMayCreate) != 0; })) return;
    for (const Reconciler& reconciler : controller.reconcilers) {
      if (!reconciler.fixed_name.empty()) continue;
      const Kind& owner = reconciler.kind;
      for (Rules* rules : roles_for(owner.scope, false))
        rules->allow(group_of(owner.api_version), std::string(owner.resource) + "/finalizers", "update");
    }
  }

  void add_events(const Controller& controller) {
    if (!controller.emits_events) return;
    std::vector<Rules*> roles = roles_for(Scope::kNamespaced, installation_.webhooks && !controller.admissions.empty());
    const auto is_cluster_wide = [](const Reconciler& reconciler) { return reconciler.kind.scope == Scope::kCluster; };
    if (!installation_.namespaces.empty() && std::ranges::any_of(controller.reconcilers, is_cluster_wide))
      roles.push_back(&roles_["default"]);
    for (Rules* rules : roles) rules->allow("", "events", "create,patch");
  }

  const Installation& installation_;
  std::map<std::string, Rules> roles_;  // By namespace; the ClusterRole has none.
};

}  // namespace

std::vector<Value> rbac_objects(std::span<const Controller> controllers, const Installation& installation) {
  Planner planner(installation);
  planner.add_process();
  for (const Controller& controller : controllers) planner.add(controller);
  return planner.objects();
}

}  // namespace reckon
