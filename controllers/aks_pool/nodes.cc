#include "controllers/aks_pool/nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "reckon/selector.h"
#include "reckon/text.h"

namespace reckon::aks_pool {
namespace {

constexpr size_t kLongestLabelValue = 63;
constexpr std::string_view kWaitingForKubeconfig = "WaitingForKubeconfig";

NodeReport waiting_for_nodes(std::string message) {
  return {nodes_not_listed("WaitingForNodes", "Info", std::move(message))};
}

NodeReport unreachable(std::string message) {
  return {nodes_not_listed("WorkloadClusterUnreachable", "Warning", std::move(message))};
}

// A restart or a rotated token makes a list pending again. That is no news, so the pool's condition stands.
std::optional<Condition> standing_verdict(const Object& pool) {
  const Value stored = pool.condition(kNodesListed);
  if (!stored) return std::nullopt;
  const auto field = [&](std::string_view name) { return std::string(stored[name].str()); };
  return Condition{field("type"), field("status"), field("reason"), field("severity"), field("message")};
}

Value node_resource_group(const Object& plane) {
  if (Value named = plane.at("/spec/nodeResourceGroupName"); !named.empty()) return named;
  return fmt::format("MC_{}_{}_{}", plane.str("/spec/resourceGroupName"), plane.name(), plane.str("/spec/location"));
}

// As AKS makes the name fit for a label.
std::string resource_group_label(std::string_view group) {
  std::string label(clip(group, kLongestLabelValue));
  std::ranges::replace_if(label, [](char c) { return c == '(' || c == ')'; }, '-');
  if (label.ends_with('-') || label.ends_with('_') || label.ends_with('.'))
    label = label.substr(0, kLongestLabelValue - 1) + 'z';
  return label;
}

NodeReport collect_provider_ids(const std::vector<Object>& nodes) {
  std::vector<Value> ids;
  ids.reserve(nodes.size());
  for (const Object& node : nodes) {
    if (ids.emplace_back(node.at("/spec/providerID")).empty()) {
      return waiting_for_nodes("waiting for every Node to have a provider ID");
    }
  }
  return {Condition{std::string(kNodesListed), "True"}, sorted(Value::array(ids))};
}

NodeReport ask_workload_cluster(const View& view, const Family& family, const Object& secret) {
  const Value azure_name = family.agent_pool.at("/spec/azureName").or_else(family.agent_pool.key().name_value());
  const std::string_view pool_label = clip(azure_name.str(), kLongestLabelValue);
  const std::string group_label = resource_group_label(node_resource_group(family.control_plane).str());
  for (const std::string_view label : {pool_label, std::string_view(group_label)}) {
    if (!is_label_value(label)) return unreachable(fmt::format("cannot select Nodes: \"{}\" is no label value", label));
  }
  const Attempt<std::vector<Object>> nodes = view.try_list(
      kNode, "",
      fmt::format("kubernetes.azure.com/agentpool={},kubernetes.azure.com/cluster={}", pool_label, group_label),
      cluster_behind(secret.ns(), secret.name(), "value"));
  if (nodes.known()) return collect_provider_ids(nodes.value);
  if (nodes.failed() && nodes.reason.str() == kKubeconfigInvalid) {
    return {nodes_not_listed("KubeconfigInvalid", "Error", std::string(nodes.message.str()))};
  }
  if (nodes.failed()) return unreachable(std::string(nodes.message.str()));
  const std::optional<Condition> standing = standing_verdict(family.pool);
  if (standing && standing->reason != kWaitingForKubeconfig) return {standing};
  return waiting_for_nodes("waiting for the first list of Nodes");
}

}  // namespace

Condition nodes_not_listed(std::string reason, std::string severity, std::string message) {
  return {std::string(kNodesListed), "False", std::move(reason), std::move(severity), std::move(message)};
}

NodeReport list_nodes(const View& view, const Family& family) {
  // Only the Secret's presence is read. Its bytes go to the adapter by reference, so a redacted log still replays.
  const std::string name = fmt::format("{}-kubeconfig", family.cluster.name());
  const Attempt<Object> secret = view.try_get(kSecret, family.cluster.ns(), name);
  if (secret.failed() && secret.reason.str() != kUnreachable) {
    return unreachable(fmt::format("cannot read Secret {}: {}", name, secret.message.str()));
  }
  if (!secret.known()) return {standing_verdict(family.pool)};
  if (secret.value) return ask_workload_cluster(view, family, secret.value);
  return {nodes_not_listed(std::string(kWaitingForKubeconfig), "Info", fmt::format("waiting for Secret {}", name))};
}

}  // namespace reckon::aks_pool
