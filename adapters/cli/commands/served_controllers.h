// Which controllers would find work in a cluster.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "reckon/controller.h"
#include "reckon/function_ref.h"
#include "reckon/http.h"
#include "reckon/result.h"

namespace reckon {

// The names of those that reconcile a kind which the cluster serves, in whatever version.
Result<std::vector<std::string>> served_controllers(std::span<const Controller> controllers,
                                                    FunctionRef<HttpResponse(const HttpRequest&)> get);

}  // namespace reckon
