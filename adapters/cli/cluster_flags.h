// The flags of the commands that connect to a cluster.
#pragma once

#include "adapters/cli/output.h"
#include "adapters/operator/process.h"

namespace reckon {

constexpr Flag kKubeconfigFlag{"kubeconfig", "FILE",
                               "Default $KUBECONFIG, then the Pod's service account, then ~/.kube/config"};
constexpr Flag kContextFlag{"context", "NAME", "The kubeconfig's context (default the current one)"};

// Returns the cluster's UID, as Process::connect() does.
inline Result<std::string> connect_as_flagged(Process& process, const Arguments& arguments) {
  Result<std::string> uid = process.connect(arguments.text(kKubeconfigFlag.name), arguments.text(kContextFlag.name));
  if (uid) return uid;
  return fail(with_advice(uid.error(), "correct the kubeconfig, or name another with --kubeconfig"));
}

}  // namespace reckon
