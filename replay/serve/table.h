#pragma once

#include <span>

#include "reckon/key.h"
#include "reckon/time.h"

namespace reckon {

// The meta.k8s.io Table that `kubectl get` prints for objects of one type. Ages count back from `now`.
Value table_of(const Key& type, std::span<const Value> objects, Time now, bool whole_objects);

}  // namespace reckon
