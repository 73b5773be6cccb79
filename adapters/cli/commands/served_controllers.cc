#include "adapters/cli/commands/served_controllers.h"

#include <algorithm>

#include "adapters/kube/resource.h"

namespace reckon {
namespace {

bool serves(const Value& groups, const Kind& kind, FunctionRef<HttpResponse(const HttpRequest&)> get) {
  for (const Value& group : groups.items()) {
    if (group["name"].str() != group_of(kind.api_version)) continue;
    for (const Value& version : group["versions"].items()) {
      const Value resources = reply_of(get({.path = api_root(version["groupVersion"].str())}))["resources"];
      for (const Value& resource : resources.items()) {
        if (resource["kind"].str() == kind.kind && is_path_segment(resource["name"].str())) return true;
      }
    }
  }
  return false;
}

}  // namespace

Result<std::vector<std::string>> served_controllers(std::span<const Controller> controllers,
                                                    FunctionRef<HttpResponse(const HttpRequest&)> get) {
  const HttpResponse response = get({.path = "/apis"});
  if (!response.ok()) return fail(failure_of(response, "get /apis").error());
  const Value groups = reply_of(response)["groups"];
  const auto has_work = [&](const Reconciler& reconciler) {
    // One object of a fixed name, for a controller's own affairs, says nothing about the cluster.
    return reconciler.fixed_name.empty() &&
           (group_of(reconciler.kind.api_version).empty() || serves(groups, reconciler.kind, get));
  };
  std::vector<std::string> names;
  for (const Controller& controller : controllers) {
    if (std::ranges::any_of(controller.reconcilers, has_work)) names.emplace_back(controller.name);
  }
  return names;
}

}  // namespace reckon
