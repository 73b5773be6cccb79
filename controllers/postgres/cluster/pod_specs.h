// The Pods that run upstream's instance manager.
#pragma once

#include <string>
#include <string_view>

#include "controllers/postgres/protocol/names.h"

namespace reckon::postgres {

constexpr std::string_view kBootstrapContainer = "bootstrap-controller";

// Absent on OpenShift, which assigns the user itself.
Value pod_security(const View& view, const Value& cluster_spec, const Value& user, const Value& group);
Value container_security(const View& view, const Value& cluster_spec);

// The init container that copies the instance manager into the Pod.
Value bootstrap_container(const View& view);

Value env_variable(std::string_view name, const Value& value);
Value container_port(std::string_view name, int port);
Value volume_mount(std::string_view volume, std::string_view path);

// Of the Secret with the password of the application's user.
std::string app_secret_name(const Object& cluster);

// What a Cluster's Pods and Jobs are made from.
struct PodInputs {
  const View& view;
  const Object& cluster;
  Value image;  // See Images.
  std::string_view instance;

  // With the mounts, the resources and the security context that all of the Pod's containers have.
  Value completed(const Value& container) const;

  // A Pod of this name whose container runs `manager instance ARGUMENTS`.
  Value spec(std::string_view name, std::string_view container, const Value& arguments) const;

  // Those that name the Cluster and the instance. Inherited ones are not among them.
  Value labels() const;
};

// Adds the extensions' images to the volumes of the Pod and the mounts of its container.
Value with_extensions(Value spec, const Value& extensions, std::string_view prefix, std::string_view folder);

// A whole object, before plugins and the API server's defaults.
Value instance_pod(const PodInputs& inputs);

}  // namespace reckon::postgres
