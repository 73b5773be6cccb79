#pragma once

#include <string>

#include "core/engine/input.h"

namespace reckon {

// Why a write failed, fit for the log and for a condition: short, and the same each time.
// The API server and webhooks may quote the object, so for a kind with secrets it gives only codes and field names.
std::string refusal_text(const WriteOutcome& outcome, bool kind_has_secrets);

}  // namespace reckon
