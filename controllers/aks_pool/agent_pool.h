// What reckon writes to an agent pool, and what it makes of Azure Service Operator's (ASO's) reports on it.
#pragma once

#include <optional>
#include <string_view>

#include "controllers/aks_pool/family.h"
#include "reckon/plan.h"
#include "reckon/result.h"

namespace reckon::aks_pool {

constexpr std::string_view kAgentPoolsReady = "AgentPoolsReady";

// Whether the pool is the agent pool's controller.
bool owns_agent_pool(const Family& family);

// The pool's subnet, or else the control plane's.
Value subnet_name(const Family& family);

// Creates or updates the agent pool. It is an empty change if that is someone else's, or ASO has not seen it yet.
Result<Change> wanted_agent_pool(const Family& family);

// Makes ASO leave Azure alone and notes its former policy; puts that policy back.
Change paused_agent_pool(const Family& family);
Change resumed_agent_pool(const Family& family);

// The AgentPoolsReady condition: by ASO's verdict on the present generation, or for the other states.
Condition reported_readiness(const Object& agent_pool);
Condition creating();
Condition failed_to_write(std::string_view detail);
Condition deleting(const std::optional<std::string>& refusal);
Condition deleted();

}  // namespace reckon::aks_pool
