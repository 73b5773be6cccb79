// For writing controllers. This header and testing.h are reckon's public ones; docs/library.md lists what in them
// keeps working from release to release.
#pragma once

#include "adapters/cli/program.h"
#include "core/api/admission.h"
#include "core/api/bcrypt.h"
#include "core/api/certificates.h"
#include "core/api/config.h"
#include "core/api/controller.h"
#include "core/api/selector.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/value/json.h"
#include "core/value/patch.h"
#include "core/value/pointer.h"
#include "core/value/yaml.h"
