// Standbys that promoted themselves although they were not the target. A later primary can take the same timeline
// number. pg_rewind then does nothing, and the standby streams again with rows missing. So each is cloned anew.
#pragma once

#include <string_view>

#include "reckon/view.h"

namespace reckon::postgres {

class ClusterPass;

bool has_diverged(const Object& cluster, std::string_view instance);

// Keeps the condition StandbysDiverged, which names each until its volume and Pod are gone. `found` may be empty.
void report_diverged(ClusterPass& pass, std::string_view found);

}  // namespace reckon::postgres
