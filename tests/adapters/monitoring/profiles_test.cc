#include "adapters/monitoring/profile/profiles.h"

#include <gmock/gmock.h>

namespace reckon {
namespace {

using testing::HasSubstr;

// Like any program on the library, this one links no profiler.
TEST(Profiles, WithoutAProfilerTheRoutesSayWhatToLink) {
  start_profiling();
  const HttpServer::Response cpu = serve_profile({.method = "GET", .path = "/debug/pprof/profile"});
  const HttpServer::Response heap = serve_profile({.method = "GET", .path = "/debug/pprof/heap"});
  stop_profiling();

  EXPECT_EQ(cpu.status, 501);
  EXPECT_THAT(cpu.body, HasSubstr("-lprofiler"));
  EXPECT_EQ(heap.status, 501);
  EXPECT_THAT(heap.body, HasSubstr("-ljemalloc"));
}

}  // namespace
}  // namespace reckon
