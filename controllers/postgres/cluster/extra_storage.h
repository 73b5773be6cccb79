// Volumes for WAL and for tablespaces. reckon makes none, but a Cluster that upstream made may have them, and its
// instances cannot run without them.
#pragma once

#include "controllers/postgres/cluster/instances.h"
#include "reckon/admission.h"

namespace reckon::postgres {

// Refuses the removal of such storage where the status shows it in use, and never advises it there.
void check_extra_storage(const Value& spec, const Value& old_spec, const Value& status, Verdict& verdict);

// For a removal that no webhook stopped: a Pod built from this spec would lack one of its instance's volumes.
void check_extra_volumes(const Object& cluster, const Instances& instances, Verdict& verdict);

}  // namespace reckon::postgres
