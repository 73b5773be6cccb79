// The Pods and Jobs that run upstream's instance manager.
#pragma once

#include <string_view>

#include "controllers/postgres/protocol/names.h"

namespace reckon::postgres {

// Absent on OpenShift, which assigns the user itself.
Value pod_security(const View& view, const Value& user, const Value& group, const Value& seccomp = {});
Value container_security(const View& view, const Value& seccomp = {});

// The init container that copies the instance manager into the Pod.
Value bootstrap_container(const View& view);

Value env_variable(std::string_view name, const Value& value);
Value container_port(std::string_view name, int port);
Value volume_mount(std::string_view volume, std::string_view path);

// The method in spec.bootstrap, and the name of the Secret with its owner's password.
Value bootstrap_method(const Object& cluster);
std::string app_secret_name(const Object& cluster);

// Before the API server's defaults.
Value instance_pod_spec(const View& view, const Object& cluster, std::string_view instance);

struct JobRole {
  std::string_view name;
  Value arguments;  // After `manager instance`.
};

JobRole initdb_role(const Object& cluster);
JobRole join_role(const Object& cluster);
JobRole recovery_role(const Object& snapshot);
Value job_pod_spec(const View& view, const Object& cluster, std::string_view instance, const JobRole& role);

// Whether the Pod's images, restart mark or recorded spec differ from what would be built now.
bool spec_is_outdated(const View& view, const Object& cluster, const Object& pod);

}  // namespace reckon::postgres
