// Defaulting and validation, for the webhook and again for the reconcilers. No message quotes a value.
#pragma once

#include "reckon/admission.h"

namespace reckon::postgres {

// Nothing about such an object is refused, or its finalizers could never be removed.
inline bool is_being_deleted(const AdmissionRequest& request) {
  return !request.old_object.at("/metadata/deletionTimestamp").empty();
}

// Everything that the instance manager's own defaulter would add: it starts nothing while any of it is missing.
Value default_cluster(const AdmissionRequest& request);

// Refuses what upstream refuses, and every field that reckon would otherwise ignore.
Verdict validate_cluster(const AdmissionRequest& request);
Verdict validate_pooler(const AdmissionRequest& request);

// Whether a Cluster's problems are all reckon's own. The instance managers ignore a Cluster that upstream would refuse.
bool upstream_accepts(const Verdict& verdict);

Verdict validate_backup(const AdmissionRequest& request);
Verdict validate_scheduled_backup(const AdmissionRequest& request);

}  // namespace reckon::postgres
