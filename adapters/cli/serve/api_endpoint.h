// The Kubernetes API of `reckon serve`.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "adapters/cli/serve/gate.h"
#include "replay/serve/kubernetes_api.h"

namespace reckon {

// Fails if writing a kubeconfig there would destroy someone else's file.
Result<void> check_kubeconfig_path(const std::string& path);

// Listens on loopback with TLS, and writes the kubeconfig that reaches it.
Result<std::unique_ptr<HttpServer>> serve_api(const KubernetesApi& api, const Gate& gate, uint16_t port,
                                              const std::string& kubeconfig);

}  // namespace reckon
