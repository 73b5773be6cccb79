// For writing controllers. This header and testing.h are reckon's public ones; docs/library.md lists what in them
// keeps working from release to release.
#pragma once

#include "reckon/admission.h"
#include "reckon/bcrypt.h"
#include "reckon/certificates.h"
#include "reckon/config.h"
#include "reckon/controller.h"
#include "reckon/json.h"
#include "reckon/patch.h"
#include "reckon/pointer.h"
#include "reckon/program.h"
#include "reckon/quantity.h"
#include "reckon/selector.h"
#include "reckon/step.h"
#include "reckon/text.h"
#include "reckon/yaml.h"
