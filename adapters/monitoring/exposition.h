#pragma once

#include "reckon/metrics.h"

namespace reckon {

inline double seconds(Duration span) { return static_cast<double>(span) / kSecond; }

// CPU, memory and descriptors, under the names of Prometheus' own libraries.
void expose_process(Exposition& out, Time started_at);

}  // namespace reckon
