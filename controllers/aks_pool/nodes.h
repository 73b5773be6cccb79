#pragma once

#include <optional>
#include <string_view>

#include "controllers/aks_pool/family.h"
#include "reckon/plan.h"

namespace reckon::aks_pool {

constexpr std::string_view kNodesListed = "NodesListed";

// What the workload cluster says of a pool's Nodes.
struct NodeReport {
  std::optional<Condition> listed;  // NodesListed. There is none until the kubeconfig's Secret has been looked for.
  Value provider_ids = {};          // A sorted list, or absent if the pool's list must stay as it is.
};

NodeReport list_nodes(const View& view, const Family& family);

Condition nodes_not_listed(std::string reason, std::string severity, std::string message);

}  // namespace reckon::aks_pool
