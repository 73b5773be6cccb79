#include "replay/cause/relations.h"

#include <algorithm>

#include "reckon/text.h"
#include "replay/cause/references.h"
#include "replay/cause/related.h"
#include "replay/cause/workloads.h"

namespace reckon::diagnosis {
namespace {

using namespace related;

constexpr Scope kCluster = Scope::kCluster;
constexpr std::string_view kAdmission = "admissionregistration.k8s.io/v1";
constexpr std::string_view kRbac = "rbac.authorization.k8s.io/v1";

constexpr Kind kAccount{"v1", "ServiceAccount", "serviceaccounts"};
constexpr Kind kClaim{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
constexpr Kind kVolume{"v1", "PersistentVolume", "persistentvolumes", kCluster};
constexpr Kind kQuota{"v1", "ResourceQuota", "resourcequotas"};
constexpr Kind kLimitRange{"v1", "LimitRange", "limitranges"};
constexpr Kind kDaemonSet{"apps/v1", "DaemonSet", "daemonsets"};
constexpr Kind kBudget{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"};
constexpr Kind kNetworkPolicy{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"};
constexpr Kind kIngressClass{"networking.k8s.io/v1", "IngressClass", "ingressclasses", kCluster};
constexpr Kind kStorageClass{"storage.k8s.io/v1", "StorageClass", "storageclasses", kCluster};
constexpr Kind kPriorityClass{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", kCluster};
constexpr Kind kRuntimeClass{"node.k8s.io/v1", "RuntimeClass", "runtimeclasses", kCluster};
constexpr Kind kApiService{"apiregistration.k8s.io/v1", "APIService", "apiservices", kCluster};
constexpr Kind kDefinition{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions",
                           kCluster};
constexpr Kind kValidator{kAdmission, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", kCluster};
constexpr Kind kMutator{kAdmission, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", kCluster};
constexpr Kind kPolicy{kAdmission, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", kCluster};
constexpr Kind kPolicyBinding{kAdmission, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings",
                              kCluster};
constexpr Kind kBinding{kRbac, "RoleBinding", "rolebindings"};
constexpr Kind kClusterBinding{kRbac, "ClusterRoleBinding", "clusterrolebindings", kCluster};

constexpr std::string_view kWebhooks = "ValidatingWebhookConfiguration|MutatingWebhookConfiguration";

// clang-format off
constexpr Relation kRelations[] = {
  {"Pod", by_name, "/spec/*/*/envFrom/*/configMapRef/name", &kConfigMap, Role::kConfig, "reads it through envFrom"},
  {"Pod", by_name, "/spec/*/*/envFrom/*/secretRef/name", &kSecret, Role::kConfig, "reads it through envFrom"},
  {"Pod", by_name, "/spec/*/*/env/*/valueFrom/configMapKeyRef/name", &kConfigMap, Role::kConfig, "reads it through env"},
  {"Pod", by_name, "/spec/*/*/env/*/valueFrom/secretKeyRef/name", &kSecret, Role::kConfig, "reads it through env"},
  {"Pod", by_name, "/spec/volumes/*/configMap/name", &kConfigMap, Role::kConfig, "mounts it"},
  {"Pod", by_name, "/spec/volumes/*/secret/secretName", &kSecret, Role::kConfig, "mounts it"},
  {"Pod", by_name, "/spec/volumes/*/projected/sources/*/configMap/name", &kConfigMap, Role::kConfig, "mounts it"},
  {"Pod", by_name, "/spec/volumes/*/projected/sources/*/secret/name", &kSecret, Role::kConfig, "mounts it"},
  {"Pod", by_name, "/spec/volumes/*/persistentVolumeClaim/claimName", &kClaim, Role::kClaim, "mounts it"},
  {"Pod", by_name, "/spec/imagePullSecrets/*/name", &kSecret, Role::kPullSecret, "pulls its images with it"},
  {"Pod", by_name, "/spec/serviceAccountName", &kAccount, Role::kAccount, "runs as it"},
  {"Pod", by_name, "/spec/priorityClassName", &kPriorityClass, Role::kClass, "has it as its class"},
  {"Pod", by_name, "/spec/runtimeClassName", &kRuntimeClass, Role::kClass, "has it as its class"},
  {"Pod", by_name, "/spec/nodeName", &kNode, Role::kNode, "runs on it"},
  {"Pod", every, "", &kNode, Role::kAnyNode, "needs a Node such as it"},
  {"Pod", competing, "", nullptr, Role::kCompetitor, "needs the room that it took"},
  {"Pod", every, "", &kMutator, Role::kMutator, "has its Pods changed by it"},
  {"Pod", every, "", &kNetworkPolicy, Role::kNetworkPolicy, "is in the namespace that it restricts"},
  {"Pod", selecting, "/spec/selector", &kBudget, Role::kBudget, "has Pods that it protects"},
  {"Pod", in_affinity, "/spec/affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution", nullptr, Role::kSelected, "must run beside its Pods"},
  {"Pod", in_settings, "", &kService, Role::kHost, "has its name in its settings"},
  {"Node", daemons, "", &kDaemonSet, Role::kDaemon, "needs its Pod"},
  {"Pod", by_name, "/spec/subdomain", &kService, Role::kHost, "has its Pods named by it"},
  {"PodDisruptionBudget", selected, "/spec/selector", nullptr, Role::kSelected, "counts its Pods"},
  {"Service", selected, "/spec/selector", nullptr, Role::kSelected, "selects its Pods"},
  {"Ingress", by_name, "/spec/rules/*/http/paths/*/backend/service/name", &kService, Role::kBackend, "routes to it"},
  {"Ingress", by_name, "/spec/defaultBackend/service/name", &kService, Role::kBackend, "routes to it"},
  {"Ingress", by_name, "/spec/tls/*/secretName", &kSecret, Role::kReferenced, "serves its certificate"},
  {"Ingress", by_name, "/spec/ingressClassName", &kIngressClass, Role::kClass, "has it as its class"},
  {"HorizontalPodAutoscaler", by_name, "/spec/scaleTargetRef/name", nullptr, Role::kReferenced, "scales it"},
  {"PersistentVolumeClaim", by_name, "/spec/storageClassName", &kStorageClass, Role::kClass, "has it as its class"},
  {"PersistentVolumeClaim", every, "", &kStorageClass, Role::kOtherClass, "needs a default class"},
  {"PersistentVolumeClaim", by_name, "/spec/volumeName", &kVolume, Role::kVolume, "is bound to it"},
  {"PersistentVolumeClaim", every, "", &kVolume, Role::kVolume, "needs a volume such as it"},
  {"ServiceAccount", by_name, "/imagePullSecrets/*/name", &kSecret, Role::kPullSecret, "pulls images with it"},
  {"RoleBinding|ClusterRoleBinding", by_name, "/roleRef/name", nullptr, Role::kRole, "grants it"},
  {kWebhooks, by_name, "/webhooks/*/clientConfig/service/name", &kService, Role::kBackend, "calls it"},
  {kWebhooks, beside_backend, "/webhooks/*/clientConfig/service/namespace", nullptr, Role::kWebhookSetting, "is served from its namespace"},
  {"Pod", granting, "", nullptr, Role::kBinding, "had its rights from it"},
  {"APIService", by_name, "/spec/service/name", &kService, Role::kBackend, "is served by it"},
  {"ValidatingAdmissionPolicyBinding", by_name, "/spec/paramRef/name", &kConfigMap, Role::kPolicy, "takes parameters from it"},
  {"Namespace", in_message, "/spec/group", &kApiService, Role::kBlocker, "waits for it"},
  {"custom", by_convention, "/spec", nullptr, Role::kReferenced, "refers to it"},
  {"custom", in_message, "", nullptr, Role::kReferenced, "names it in a condition"},
  {"custom", owned, "", nullptr, Role::kOwned, "owns it"},
  {"custom", definition, "", &kDefinition, Role::kDefinition, "is defined by it"},
  {"*", home, "", &kNamespace, Role::kNamespace, "is in it"},
  {"*", every, "", &kLimitRange, Role::kLimitRange, "is bound by it"},
  {"*", in_message, "", &kQuota, Role::kQuota, "is refused by it"},
  {"*", in_message, "/webhooks/*/name", &kValidator, Role::kWebhook, "is refused by it"},
  {"*", in_message, "/webhooks/*/name", &kMutator, Role::kWebhook, "is refused by it"},
  {"*", in_message, "", &kPolicy, Role::kPolicy, "is refused by it"},
  {"*", in_message, "", &kPolicyBinding, Role::kPolicy, "is refused by it"},
  {"*", custom_in_message, "", nullptr, Role::kPolicy, "is refused by it"},
  {"*", in_refusal, "", &kBinding, Role::kBinding, "had its rights from it"},
  {"*", in_refusal, "", &kClusterBinding, Role::kBinding, "had its rights from it"},
  {"*", blocking, "", nullptr, Role::kBlocker, "waits for it to go"},
  {"*", controlling, "", nullptr, Role::kController, "has it as its controller"},
};
// clang-format on

bool applies(const Relation& relation, const Key& key) {
  if (relation.from == "*") return true;
  if (!is_builtin(key)) return relation.from == "custom";
  const std::vector<std::string_view> kinds = split(relation.from, '|');
  return std::ranges::find(kinds, key.kind()) != kinds.end();
}

}  // namespace

bool is_by_name(Role role) {
  return role == Role::kConfig || role == Role::kPullSecret || role == Role::kAccount || role == Role::kClass ||
         role == Role::kClaim || role == Role::kBackend || role == Role::kReferenced;
}

std::vector<Link> links_of(const Dependent& dependent, FunctionRef<bool(Role)> wanted) {
  std::vector<Link> links;
  for (const Relation& relation : kRelations) {
    if (wanted(relation.role) && applies(relation, dependent.key)) relation.find(dependent, relation, links);
  }
  return links;
}

std::vector<const Relation*> relations_by_name(const Key& key) {
  std::vector<const Relation*> found;
  for (const Relation& relation : kRelations) {
    if ((relation.find == by_name || relation.find == by_convention) && applies(relation, key))
      found.push_back(&relation);
  }
  return found;
}

const Life* definition_of(Objects& objects, const Key& key) {
  for (const Life* life : objects.list(sibling(key, kDefinition))) {
    const Value spec = life->near(INT64_MAX)["spec"];
    if (spec["group"] == key.group() && spec.at("/names/kind") == key.kind()) return life;
  }
  return nullptr;
}

}  // namespace reckon::diagnosis
