// Runs one target under libFuzzer. Its own limits count wall time, which a busy machine stretches; these count CPU
// time.
#include <sys/time.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>

#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  std::signal(SIGPROF, [](int) { std::abort(); });
  if (const char* seconds = std::getenv("RECKON_FUZZ_SECONDS")) {
    sigevent end_cleanly{.sigev_signo = SIGUSR1, .sigev_notify = SIGEV_SIGNAL};
    const itimerspec limit{.it_value = {.tv_sec = std::atol(seconds)}};
    timer_t timer{};
    if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &end_cleanly, &timer) != 0) std::abort();
    timer_settime(timer, 0, &limit, nullptr);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const itimerval hang{.it_value = {.tv_sec = 10}};
  setitimer(ITIMER_PROF, &hang, nullptr);
  reckon::fuzz::RECKON_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}
