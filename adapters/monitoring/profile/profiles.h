// Profiles for `go tool pprof`: of the CPU from gperftools, and of the heap from jemalloc. The library links neither.
// In a program without one, its route answers 501 and says what to link.
#pragma once

#include "adapters/http/server/server.h"

namespace reckon {

// Allocations are sampled only between these two. Stopping also cuts a CPU profile short.
void start_profiling();
void stop_profiling();

// /debug/pprof/profile?seconds=N and /debug/pprof/heap. The first blocks for that long.
HttpServer::Response serve_profile(const HttpServer::Request& request);

// Profiles hold addresses. pprof posts them here for their functions' names, so it needs no copy of the program.
constexpr std::string_view kSymbolPath = "/debug/pprof/symbol";
constexpr size_t kLargestSymbolQuery = size_t{4} << 20;
HttpServer::Response serve_symbols(const HttpServer::Request& request);

}  // namespace reckon
