// A reducer repeats the webhook's check, since an object may have been stored without it.
#pragma once

#include <string>

#include "reckon/admission.h"

namespace reckon::postgres {

// The parts of an object that admission looks at.
AdmissionRequest admission_request(const View& view, const Object& object);

// "spec.a: why; spec.b: why".
std::string describe(const Verdict& verdict);

}  // namespace reckon::postgres
