// A FakeCluster as the engine meets it.
#pragma once

#include "core/engine/input.h"
#include "reckon/fake_cluster.h"

namespace reckon {

WriteOutcome serve_write(FakeCluster& cluster, const WriteRequest& request, Time now);

// Tells `inputs` of the event as the watch of this source would.
void deliver(const FakeCluster::Event& event, const Source& source, InputSink& inputs);

}  // namespace reckon
