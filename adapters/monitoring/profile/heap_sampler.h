// Samples what operator new hands out, the values' arena included. While it is off, new and delete each test one flag.
#pragma once

#include "adapters/monitoring/profile/pprof.h"

namespace reckon {

void sample_heap(bool on);

// What is in use, of all that was allocated while sampling. The rest of malloc's total is one sample without a stack.
Profile heap_profile();

}  // namespace reckon
