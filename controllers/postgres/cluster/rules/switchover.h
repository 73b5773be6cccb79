// Refusing a switchover by hand that would lose writes which a living primary still has.
#pragma once

#include <string_view>

#include "reckon/admission.h"

namespace reckon::postgres {

class ClusterPass;

// The webhook cannot ask an instance, so the condition StandbysStreaming names those that do not stream.
void report_streaming(ClusterPass& pass);

// For an update of the status.
void check_switchover(const AdmissionRequest& request, Verdict& verdict);

// The instance managers act on a target as soon as reckon sees it. So after a refusal the primary may be restarting,
// and the refused standby may promote itself all the same.
bool was_refused_as_target(const ClusterPass& pass, std::string_view instance);
bool may_be_restarting_after_refusal(ClusterPass& pass);

}  // namespace reckon::postgres
