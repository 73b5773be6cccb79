// The rules for a Cluster's spec.postgresql.parameters.
#pragma once

#include "reckon/admission.h"

namespace reckon::postgres {

Value with_default_parameters(Value parameters);
void check_parameters(const Value& spec, bool is_replica, Verdict& verdict);

}  // namespace reckon::postgres
