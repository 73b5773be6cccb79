// Which controllers would find work in a cluster.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "adapters/kube/transport.h"
#include "core/api/controller.h"
#include "core/base/function_ref.h"
#include "core/base/result.h"

namespace reckon {

// The names of those that reconcile a kind which the cluster serves, in whatever version.
Result<std::vector<std::string>> served_controllers(std::span<const Controller> controllers,
                                                    FunctionRef<HttpResponse(const HttpRequest&)> get);

}  // namespace reckon
