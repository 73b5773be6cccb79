#pragma once

#include "reckon/value.h"

namespace reckon::postgres {

// Part of a Kubernetes object, without what two writers may spell differently: empty members, `false` and 0 where they
// are the default, and the form of quantities.
Value comparable(const Value& value);

}  // namespace reckon::postgres
