#pragma once

#include "reckon/view.h"

namespace reckon::postgres {

constexpr int kPoolerPort = 5432;

// The user's template, with what PgBouncer and its manager need put into it.
Value pooler_pod_spec(const View& view, const Object& pooler, const Object& cluster, const Value& image);

}  // namespace reckon::postgres
