// The forms in which GKE, EKS and AKS export audit logs.
#pragma once

#include <string_view>

#include "core/value/value.h"

namespace reckon {

// The audit event that a row of GKE's Cloud Logging or of Azure's AKSAudit table stands for, or absent.
Value audit_event_from_row(const Value& row);

// The JSON text that an envelope of CloudWatch or Azure Monitor carries, or absent.
Value wrapped_json(const Value& envelope);

}  // namespace reckon
