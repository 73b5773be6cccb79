// Answers to the questions of core/controllers/postgres/questions.h, from the instance managers in the Pods.
#pragma once

#include <functional>
#include <memory>

#include "adapters/answers/answerer.h"
#include "adapters/kube/kubeconfig.h"
#include "adapters/kube/transport.h"

namespace reckon::postgres {

using ConnectToPod = std::function<std::unique_ptr<Transport>(ClusterConfig config)>;

// The loop must outlive the answerers.
void add_answerers(Answerers& answerers, Loop& loop, ConnectToPod connect);

}  // namespace reckon::postgres
