#include "reckon/clock.h"

#include <ctime>

namespace reckon {
namespace {

int64_t read_clock(clockid_t clock) {
  timespec reading{};
  clock_gettime(clock, &reading);
  return (reading.tv_sec * kSecond) + (reading.tv_nsec / 1000);
}

}  // namespace

Time wall_time() { return read_clock(CLOCK_REALTIME); }
Duration steady_time() { return read_clock(CLOCK_BOOTTIME); }  // A Lease must run out during a suspend too.
Duration cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

}  // namespace reckon
