// The Jobs that fill volumes.
#pragma once

#include <string_view>

#include "controllers/postgres/cluster/cluster_pass.h"

namespace reckon::postgres {

// Suspended: a create whose reply was lost can land after the first Job has come and gone, and must then run nothing.
// `job` is as the plugins have shaped it.
Step create_job(ClusterPass& pass, const Value& job);

// A Job's Pod can outlive its Job.
Step await_job_pods(ClusterPass& pass, std::string_view instance);

// `init` and `join` erase what they find, so only a volume that is known to hold nothing may get here.
Step fill_volume(ClusterPass& pass, const Object& volume);

}  // namespace reckon::postgres
