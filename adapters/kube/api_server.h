#pragma once

#include "adapters/kube/backoff.h"
#include "adapters/kube/discovery.h"
#include "reckon/http.h"
#include "reckon/loop.h"

namespace reckon {

// All that list, watch and write logic knows of the world, for one cluster.
struct ApiServer {
  ApiServer(Loop& its_loop, Transport& its_transport, uint64_t jitter_seed)
      : loop(its_loop), transport(its_transport), discovery(its_loop, its_transport), jitter(jitter_seed) {}

  Loop& loop;
  Transport& transport;
  Discovery discovery;
  Jitter jitter;
};

}  // namespace reckon
