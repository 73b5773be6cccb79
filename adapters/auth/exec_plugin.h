#pragma once

#include <atomic>
#include <string>

#include "adapters/auth/kubeconfig.h"
#include "reckon/time.h"

namespace reckon {

struct ExecCredential {
  std::string token;
  std::string certificate;
  std::string key;
  Time expires = 0;
};

// Blocks until the plugin ends, `limit` passes or `abandoned` is set. Its standard error is ours; errors never quote
// its output.
Result<ExecCredential> run_exec_plugin(const ExecPlugin& plugin, Duration limit, const std::atomic<bool>& abandoned);

}  // namespace reckon
