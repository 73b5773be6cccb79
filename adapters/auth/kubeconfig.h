#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/auth/server_address.h"
#include "reckon/result.h"
#include "reckon/value.h"

namespace reckon {

// Given inline, or as a file that may be replaced while we run. A token may be both: the file wins once it can be read.
struct Material {
  std::string data;
  std::string path;

  bool empty() const { return data.empty() && path.empty(); }
};

struct ExecPlugin {
  std::string command;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=value, KUBERNETES_EXEC_INFO among them.
  std::string api_version;
  std::string install_hint;
};

// How to reach one cluster, and as whom. It holds no Value, so any thread may have a copy.
struct ClusterConfig {
  std::string server;  // With any path prefix, and no final slash.
  std::string tls_server_name;
  std::string proxy_url;
  bool insecure = false;
  bool compress = true;
  bool is_pod = false;  // Reached by its IP address: TLS 1.3, no check of the name, no proxy, a short wait to connect.
  Material authority;   // Empty means the system's.

  Material certificate;
  Material key;
  Material token;
  std::optional<ExecPlugin> exec;
  std::vector<std::string> headers;  // Impersonation and basic authentication. They are sent even without TLS.
};

// The first of: the file `path`, the files in $KUBECONFIG, the Pod's service account, ~/.kube/config.
// An empty `context` means the current one. Errors name the file and the entry.
// `impersonation` has a user's `as` fields, which override the kubeconfig's one by one.
Result<ClusterConfig> load_cluster_config(const std::string& path, const std::string& context,
                                          const Value& impersonation = {});

// For a kubeconfig that comes from a Secret: it may name no file and no program, and errors quote nothing of it.
Result<ClusterConfig> parse_inline_kubeconfig(std::string_view text);

// Whether it can go into a header as it is.
bool is_header_text(std::string_view text);

}  // namespace reckon
