// Checks of a replica once its run has settled.
#pragma once

#include "tests/simulator/replica.h"

namespace reckon::sim {

// Each source is in step, and holds exactly what its cluster does.
void audit_view(const Replica& replica, Deployment& deployment);

// The log holds what was appended, each snapshot equals the fold before it, replay is exact, and output shows no
// secret.
void audit_log(const Replica& replica, Deployment& deployment);

bool shows_canary(std::string_view text);

// As a data directory, FOLDER/NAME, under the key FOLDER/key.
Result<void> save_log(const Replica& replica, const std::string& folder);

}  // namespace reckon::sim
