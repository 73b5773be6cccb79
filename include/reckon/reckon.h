// For writing controllers. Every header in this folder is public, but for detail/. Those for HTTP, metrics, logging
// and answerers are included on their own.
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
