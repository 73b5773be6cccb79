#pragma once

#include "reckon/time.h"

namespace reckon {

Time wall_time();

// From an arbitrary start; it never steps back.
Duration steady_time();

// Of all this process's threads.
Duration cpu_time();

}  // namespace reckon
