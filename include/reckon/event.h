#pragma once

#include "reckon/value.h"

namespace reckon {

// An Event to send and forget: POST `object`; or, if there is a `patch`, send that, and POST only after a 404.
struct EventRequest {
  Value object;
  Value patch;
};

}  // namespace reckon
