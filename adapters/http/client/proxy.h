// Which proxy leads to a cluster. The rules are Go's, and so kubectl's: libcurl reads the same variables differently.
#pragma once

#include <string>
#include <string_view>

#include "adapters/auth/kubeconfig.h"

namespace reckon {

// As a URL for libcurl, with its scheme in lower case. Empty means a direct connection.
std::string proxy_for(const ClusterConfig& config);

// Whether the server is on loopback, or `no_proxy` names it.
bool bypasses_proxy(const ServerAddress& server, std::string_view no_proxy);

}  // namespace reckon
