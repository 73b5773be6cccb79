#pragma once

#include <string>
#include <vector>

#include "reckon/fake_cluster.h"

namespace reckon {

// What must hold after every write: no two Pods of a Cluster are labelled primary, no unfinished Job would erase a
// volume that holds data, and the primary's volume is not deleted. Returns a line for each breach.
std::vector<std::string> postgres_violations(const FakeCluster& cluster);

}  // namespace reckon
