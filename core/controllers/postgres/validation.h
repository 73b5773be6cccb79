// Defaulting and validation, for the webhook and again for the reconcilers. No message quotes a value.
#pragma once

#include "core/api/admission.h"

namespace reckon::postgres {

// Everything that the instance manager's own defaulter would add: it starts nothing while any of it is missing.
Value default_cluster(const AdmissionRequest& request);

// Refuses what upstream refuses, and every field that reckon would otherwise ignore.
Verdict validate_cluster(const AdmissionRequest& request);
Verdict validate_pooler(const AdmissionRequest& request);

Verdict validate_backup(const AdmissionRequest& request);
Verdict validate_scheduled_backup(const AdmissionRequest& request);

}  // namespace reckon::postgres
