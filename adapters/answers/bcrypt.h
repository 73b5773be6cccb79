// Answers the questions of core/api/bcrypt.h. Each takes tens of milliseconds at cost 10, and twice that a step.
#pragma once

#include "core/api/bcrypt.h"

namespace reckon {

Value bcrypt_verify(const Value& arguments, const Value& secret);
Value bcrypt_hash(const Value& arguments, const Value& secret);

}  // namespace reckon
