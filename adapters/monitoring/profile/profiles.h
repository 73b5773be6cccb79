// CPU and heap profiles that `go tool pprof` reads. They carry their own function names, so it needs no binary.
#pragma once

#include "adapters/http/server/server.h"

namespace reckon {

// Allocations are sampled only between these two. Stopping also cuts a CPU profile short.
void start_profiling();
void stop_profiling();

// /debug/pprof/profile?seconds=N and /debug/pprof/heap. The first blocks for that long.
HttpServer::Response serve_profile(const HttpServer::Request& request);

}  // namespace reckon
