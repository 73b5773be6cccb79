// Which standbys may alone hold a write that synchronous replication acknowledged.
//
// The spec says what the primary should run with, and a dead primary cannot be asked. So the Cluster's condition
// SynchronousQuorum remembers the weakest settings that a write may have been acknowledged under.
#pragma once

#include <string>
#include <vector>

#include "reckon/controller.h"

namespace reckon::postgres {

class ClusterPass;

// Whether the spec differs from what is remembered.
bool quorum_is_changing(const Object& cluster);

// Remembers weaker settings at once, and others when the primary is seen to run with them.
void report_quorum(ClusterPass& pass);

// Also where commits go on without a standby if there is none.
bool is_synchronous(const Object& cluster);

// `left_out` and the standbys outside the Cluster, if they are enough to have acknowledged a write. Otherwise none.
std::vector<std::string> possible_sole_holders(const ClusterPass& pass, std::vector<std::string> left_out);

}  // namespace reckon::postgres
