// An instance's volumes: one for its data, one for each tablespace, and perhaps one for its WAL.
#pragma once

#include <string_view>

#include "controllers/postgres/cluster/cluster_pass.h"
#include "controllers/postgres/cluster/origin.h"
#include "reckon/admission.h"

namespace reckon::postgres {

bool is_marked_ready(const Object& volume);

// For a removal that no webhook stopped: a Pod built from this spec would lack one of its instance's volumes.
void check_extra_volumes(const Object& cluster, const Instances& instances, Verdict& verdict);

// Creates the instance's volume for its data, from what `origin` has for it.
Step create_instance(ClusterPass& pass, std::string_view instance, const Origin* origin);

// Creates its other volumes. It never puts an empty one in the place of one that held data.
Step complete_volumes(ClusterPass& pass, const Object& volume, const Origin* origin = nullptr);

// The status keeps the names of lost volumes here, since nothing else tells them from new ones while there is no Pod.
constexpr std::string_view kLostVolumes = "unusablePVC";
Value missing_volumes(const ClusterPass& pass);

}  // namespace reckon::postgres
