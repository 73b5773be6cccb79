// The flags of the commands that connect to a cluster.
#pragma once

#include "adapters/cli/command.h"
#include "adapters/runtime/process.h"

namespace reckon {

// `flags`, and those that say which cluster, as whom, and how fast.
std::vector<Flag> with_cluster_flags(std::vector<Flag> flags);

// Returns the cluster's UID, as Process::connect() does.
Result<std::string> connect_as_flagged(Process& process, const Arguments& arguments);

}  // namespace reckon
